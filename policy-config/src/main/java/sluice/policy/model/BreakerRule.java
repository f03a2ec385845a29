package sluice.policy.model;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/** A policy's {@code breaker}: when failed deliveries stop a queue's dispatch. */
public final class BreakerRule {
  public static final BreakerRule OFF = new BreakerRule(0, 0, 0);
  public static final BreakerRule USUAL =
      new BreakerRule(0.5, SECONDS.toNanos(10), SECONDS.toNanos(2));

  /** The share of recent deliveries that must have failed, from 0 to 1. */
  public final double failures;

  /** How long a delivery counts as recent. */
  public final long overNanos;

  /** The time between trial deliveries while dispatch is stopped. */
  public final long probeNanos;

  public BreakerRule(double failures, long overNanos, long probeNanos) {
    this.failures = failures;
    this.overNanos = overNanos;
    this.probeNanos = probeNanos;
  }

  @Override
  public String toString() {
    return this == OFF
        ? "off"
        : "at "
            + (float) (failures * 100)
            + "% failures over "
            + NANOSECONDS.toMillis(overNanos)
            + " ms, a probe every "
            + NANOSECONDS.toMillis(probeNanos)
            + " ms";
  }
}
