package sluice.controller.law;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Finds how many listener calls should run at once: more while that gets more done, and no more
 * than keep the cores busy. Immutable.
 */
public final class ConcurrencyLaw {
  public static final long PERIOD_NANOS = MILLISECONDS.toNanos(500);

  private static final double SPARE_CPU = 0.85;
  private static final double FULL_CPU = 0.95;

  /** A raise is kept only if it brings this fraction of the gain that perfect scaling would. */
  private static final double WORTHWHILE = 0.3;

  private static final int REST_PERIODS = 10;

  public final int handlers;
  public final String reason;
  private final int least;

  /**
   * While a raise is being tested: the number of handlers and the calls a second before it. The
   * number is 0 otherwise.
   */
  private final int before;

  private final double rateBefore;
  private final int rest;

  public ConcurrencyLaw(int least) {
    this(least, least, "", 0, 0, 0);
  }

  private ConcurrencyLaw(
      int least, int handlers, String reason, int before, double rateBefore, int rest) {
    this.least = least;
    this.handlers = handlers;
    this.reason = reason;
    this.before = before;
    this.rateBefore = rateBefore;
    this.rest = rest;
  }

  /**
   * Returns the state after one more period.
   *
   * @param wanted the most calls that ran or waited at once
   * @param rate the calls a second that ended
   * @param cpu the fraction of the cores in use; NaN if unknown
   */
  public ConcurrencyLaw after(int wanted, double rate, double cpu) {
    boolean waits = wanted > handlers;
    if (before > 0
        && waits
        && rate < rateBefore * (1 + WORTHWHILE * (handlers - before) / before)) {
      return new ConcurrencyLaw(
          least, before, "more handlers got no more done", 0, 0, REST_PERIODS);
    }
    if (cpu > FULL_CPU && handlers > least) {
      int fewer = Math.min(handlers, wanted) - Math.max(1, handlers / 4);
      return new ConcurrencyLaw(least, Math.max(least, fewer), "the cores are full", 0, 0, 0);
    }
    if (waits && rest == 0 && !(cpu >= SPARE_CPU)) {
      return new ConcurrencyLaw(
          least,
          Math.min(wanted, 2 * handlers),
          "calls wait, and the cores have room",
          handlers,
          rate,
          0);
    }
    return new ConcurrencyLaw(least, handlers, reason, 0, 0, Math.max(0, rest - 1));
  }
}
