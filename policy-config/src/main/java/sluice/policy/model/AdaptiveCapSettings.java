package sluice.policy.model;

import java.util.Arrays;

/**
 * The {@code control} settings of a subscriber cap, with which the cap adapts to the load.
 * Immutable.
 */
public final class AdaptiveCapSettings {
  /** The messages a second that each subscriber should get. */
  public final double target;

  public final int min;

  /** True for proportional-integral (PI) control, false for proportional (P) only. */
  public final boolean integrates;

  public final long periodNanos;

  /** The length of the cycle in which demand repeats, such as a day. */
  public final long seasonNanos;

  /** How far ahead demand is forecast. */
  public final long horizonNanos;

  public AdaptiveCapSettings(
      double target,
      int min,
      boolean integrates,
      long periodNanos,
      long seasonNanos,
      long horizonNanos) {
    this.target = target;
    this.min = min;
    this.integrates = integrates;
    this.periodNanos = periodNanos;
    this.seasonNanos = seasonNanos;
    this.horizonNanos = horizonNanos;
  }

  /** The same text for the same settings. */
  @Override
  public String toString() {
    return Arrays.asList(target, min, integrates, periodNanos, seasonNanos, horizonNanos)
        .toString();
  }
}
