package sluice.controller.budget;

import sluice.enforcement.share.BudgetShare;

/** Measures a member's use of one key of a budget, and works out how much it wants. */
final class KeyUsage {
  private static final double HEADROOM = 1.25;

  private final BudgetShare share;
  private final String key;
  private final boolean isRate;

  /** In parts of the budget: the use in the last whole period. */
  private double lastPeriod;

  /** As {@link BudgetShare#takeUse} gives it, for the present period so far. */
  private double thisPeriod;

  private long periodStartMillis;
  private boolean waitedAtLastLook;

  /** Whether the share is too small, so that the member asks for all that it can get. */
  private boolean isSaturated;

  KeyUsage(BudgetShare share, String key, boolean isRate, long nowMillis) {
    this.share = share;
    this.key = key;
    this.isRate = isRate;
    this.periodStartMillis = nowMillis;
    share.takeUse(key);
  }

  /**
   * Takes a reading. A rate makes every burst wait for a moment, so it is saturated only if
   * something waits at two readings in a row.
   *
   * @param waited whether something has begun to wait since the last reading
   */
  void look(boolean waited) {
    boolean waits = share.isWaiting(key);
    boolean was = isSaturated;
    isSaturated = (was || !isRate) ? (waits || waited) : (waits && waitedAtLastLook);
    waitedAtLastLook = waits || waited;
    double use = share.takeUse(key);
    // Places that were just granted count as used, since their messages may wait for a worker.
    thisPeriod =
        isRate
            ? thisPeriod + use
            : Math.max(thisPeriod, was && !isSaturated ? Math.max(use, 1) : use);
  }

  void endPeriod(long nowMillis, long periodMillis) {
    lastPeriod = useSoFar(nowMillis, periodMillis);
    thisPeriod = 0;
    periodStartMillis = nowMillis;
    if (lastPeriod == 0 && !isSaturated) {
      share.idle(key);
    }
  }

  boolean isSaturated() {
    return isSaturated;
  }

  /** Whether the next reading should come soon. */
  boolean isChanging() {
    return isSaturated || waitedAtLastLook || share.inFlight(key) > share.shareOf(key);
  }

  /** The parts that it may be using now. */
  long has() {
    return Math.max(share.shareOf(key), share.inFlight(key));
  }

  long wants(long nowMillis, long periodMillis) {
    return isSaturated
        ? Demand.ALL
        : (long) Math.ceil(HEADROOM * Math.max(lastPeriod, useSoFar(nowMillis, periodMillis)));
  }

  double lastPeriod() {
    return lastPeriod;
  }

  /** Forgets recent use, so that only what is in flight now is wanted. */
  void forgetPast() {
    if (!isRate) {
      lastPeriod = 0;
      thisPeriod = (double) share.inFlight(key);
    }
  }

  /** Too short a span would make one message look like a high rate. */
  private double useSoFar(long nowMillis, long periodMillis) {
    return isRate
        ? 1000
            * Math.max(0, thisPeriod)
            / (double) Math.max(periodMillis / 2, nowMillis - periodStartMillis)
        : thisPeriod;
  }
}
