package sluice.enforcement.permit;

/** Counts of an application's listener calls over a period. Immutable. */
public final class HandlerStatistics {
  public final long ended;

  /** The most that ran or waited at once. */
  public final int mostAtOnce;

  HandlerStatistics(long ended, int mostAtOnce) {
    this.ended = ended;
    this.mostAtOnce = mostAtOnce;
  }
}
