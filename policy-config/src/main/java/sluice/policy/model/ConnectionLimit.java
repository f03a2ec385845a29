package sluice.policy.model;

import sluice.policy.match.When;

/**
 * An entry of {@code fleet.limits}: the round-trip time and jitter that a connection or bridge must
 * stay under. Immutable.
 */
public final class ConnectionLimit {
  public static final ConnectionLimit USUAL =
      new ConnectionLimit(When.ALWAYS, 1000, Double.POSITIVE_INFINITY);

  public final When when;
  public final double roundTripMillis;
  public final double jitterMillis;

  public ConnectionLimit(When when, double roundTripMillis, double jitterMillis) {
    this.when = when;
    this.roundTripMillis = roundTripMillis;
    this.jitterMillis = jitterMillis;
  }
}
