package sluice.policy.model;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

/** A policy's {@code retry}: how long a message waits in the broker after a failed delivery. */
public final class RetryRule {
  public static final RetryRule OFF = new RetryRule(0, 1, 0);

  public final long delayNanos;
  public final double multiplier;
  public final long maxDelayNanos;

  public RetryRule(long delayNanos, double multiplier, long maxDelayNanos) {
    this.delayNanos = delayNanos;
    this.multiplier = multiplier;
    this.maxDelayNanos = maxDelayNanos;
  }

  /** The wait of a message whose deliveries have failed that many times, at least once. */
  public long nanosAfter(int failures) {
    return (long) Math.min((double) maxDelayNanos, delayNanos * Math.pow(multiplier, failures - 1));
  }

  @Override
  public String toString() {
    return this == OFF
        ? "off"
        : "after "
            + NANOSECONDS.toMillis(delayNanos)
            + " ms, times "
            + multiplier
            + ", up to "
            + NANOSECONDS.toMillis(maxDelayNanos)
            + " ms";
  }
}
