package sluice.enforcement.cap;

import java.util.Set;

/** How much one subscriber cap was used over a period. Immutable. */
public final class CapUsage {
  /** How many there were on average. */
  public final double meanSubscribers;

  /** The subscribers at the period's end, plus the distinct ones that were refused. */
  public final int demand;

  public final long delivered;

  /** The links, or in brackets the capacity, that their messages took. */
  public final Set<String> links;

  CapUsage(double meanSubscribers, int demand, long delivered, Set<String> links) {
    this.meanSubscribers = meanSubscribers;
    this.demand = demand;
    this.delivered = delivered;
    this.links = links;
  }
}
