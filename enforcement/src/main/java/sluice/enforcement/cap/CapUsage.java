package sluice.enforcement.cap;

import java.util.Set;

/** One cap's subscribers over a period. Immutable. */
public final class CapUsage {
  /** How many there were on average. */
  public final double seated;

  /** Those there at its end, and the different ones that were refused. */
  public final int demand;

  public final long delivered;

  /** The links, or in brackets the capacity, that their messages took. */
  public final Set<String> pipes;

  CapUsage(double seated, int demand, long delivered, Set<String> pipes) {
    this.seated = seated;
    this.demand = demand;
    this.delivered = delivered;
    this.pipes = pipes;
  }
}
