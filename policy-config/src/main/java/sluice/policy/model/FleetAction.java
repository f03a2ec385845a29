package sluice.policy.model;

import java.util.Locale;

/** The kinds of plan that a fleet knows. The keys are stored in logs. */
public enum FleetAction {
  /** A client goes to another broker. */
  MOVE,
  /** Some clients of an overloaded broker do. */
  SPLIT,
  /** A bridge gives way to a route through another broker, and later comes back. */
  REROUTE,
  /** All clients leave a broker whose battery is low. */
  DRAIN,
  /** A bridge or client takes another connector of the same broker. */
  TRANSPORT,
  /** A subscriber over a cap goes to a broker with room. */
  REDIRECT;

  public final String key = name().toLowerCase(Locale.ROOT);
}
