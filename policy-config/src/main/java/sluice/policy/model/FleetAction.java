package sluice.policy.model;

import java.util.Locale;

/** The changes that a fleet can recommend or make. The keys are stored in logs. */
public enum FleetAction {
  /** A client goes to another broker. */
  MOVE,
  /** Some clients of an overloaded broker go to another broker. */
  SPLIT,
  /** A bridge is stopped in favour of a route through another broker, and restarted later. */
  REROUTE,
  /** All clients leave a broker whose battery is low. */
  DRAIN,
  /** A bridge or client takes another connector of the same broker. */
  TRANSPORT,
  /** A subscriber over a cap goes to a broker with room. */
  REDIRECT;

  public final String key = name().toLowerCase(Locale.ROOT);
}
