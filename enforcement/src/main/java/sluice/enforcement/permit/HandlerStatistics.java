package sluice.enforcement.permit;

/** An application's listener calls over some time. Immutable. */
public final class HandlerStatistics {
  public final long ended;

  /** The most that ran or waited at once. */
  public final int mostAtOnce;

  HandlerStatistics(long ended, int mostAtOnce) {
    this.ended = ended;
    this.mostAtOnce = mostAtOnce;
  }
}
