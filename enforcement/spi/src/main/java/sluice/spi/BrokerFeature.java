package sluice.spi;

/**
 * A part of the policy language that an adapter may lack, for all releases of its broker or for
 * some. The adapter declares which, and the core tells the operator whenever a policy asks for one.
 * Rates, windows and importance between queues are not listed, since every adapter has them.
 */
public enum BrokerFeature {
  /** An important message passes others in its own queue. */
  OVERTAKING,

  /** Tenants and guaranteed shares divide the deliveries of one queue. */
  SHARES,

  /** A message that a limit or a pause holds lets the others in its queue pass. */
  SUB_QUEUES,

  /** Delays and circuit breakers after a failure. */
  RETRIES,

  DROPS,

  /**
   * Shapers. An adapter without them must keep each message for which {@link
   * sluice.spi.shape.ContentRemoval} has a rule from its consumer.
   */
  SHAPING,

  PRODUCER_LIMITS,

  /** An importance that is given to a message when it is published stays with it. */
  PUBLISHED_IMPORTANCE,

  /** A browser waits for its limits, and is not only charged. */
  BROWSER_LIMITS,

  SUBSCRIBER_CAPS,

  /** Conditions on utilization, backlog and waiting time. */
  DEMAND_CONDITIONS,

  FLEETS
}
