package sluice.controller.analysis;

import static java.util.concurrent.TimeUnit.MINUTES;

/**
 * The minimum of a value over the last ten to twenty minutes. Given the differences between this
 * clock and another machine's timestamps, it is the clocks' offset plus the least delay. Old values
 * are forgotten, so that the clocks may drift.
 */
public final class WindowedMinimum {
  private static final long HALF_NANOS = MINUTES.toNanos(10);

  private double earlier = Double.NaN;
  private double lately = Double.NaN;
  private long sinceNanos;

  /** Adds a value, and returns how far it is above the minimum. */
  public double add(double value, long nowNanos) {
    if (Double.isNaN(lately) || nowNanos - sinceNanos > HALF_NANOS) {
      earlier = Double.isNaN(lately) ? value : lately;
      lately = value;
      sinceNanos = nowNanos;
    }
    lately = Math.min(lately, value);
    return value - value();
  }

  /** The minimum, or NaN before the first value. */
  public double value() {
    return Math.min(earlier, lately);
  }
}
