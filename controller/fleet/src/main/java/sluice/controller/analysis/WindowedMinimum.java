package sluice.controller.analysis;

import static java.util.concurrent.TimeUnit.MINUTES;

/**
 * The least value of the last ten to twenty minutes. Over the differences between another clock's
 * stamps and this clock, it is their offset plus the least delay; forgetting lets clocks drift.
 */
public final class WindowedMinimum {
  private static final long HALF_NANOS = MINUTES.toNanos(10);

  private double earlier = Double.NaN;
  private double lately = Double.NaN;
  private long sinceNanos;

  /** Returns how far the value is above the floor. */
  public double add(double value, long nowNanos) {
    if (Double.isNaN(lately) || nowNanos - sinceNanos > HALF_NANOS) {
      earlier = Double.isNaN(lately) ? value : lately;
      lately = value;
      sinceNanos = nowNanos;
    }
    lately = Math.min(lately, value);
    return value - value();
  }

  /** NaN before the first. */
  public double value() {
    return Math.min(earlier, lately);
  }
}
