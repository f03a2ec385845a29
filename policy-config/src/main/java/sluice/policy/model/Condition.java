package sluice.policy.model;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;

/**
 * An entry of {@code conditions}: a named state that policies can depend on. It holds while a
 * metric is in a range, or during certain hours of the day. Immutable.
 */
public final class Condition {
  public final String name;
  public final SourceLocation location;

  /** Null for a condition on the time of day. */
  public final @Nullable Metric metric;

  /** Empty for a condition on a metric. */
  public final List<TimeOfDayRange> hours;

  /** How long it still holds after it was last met. */
  public final long holdNanos;

  private final double above;
  private final double below;

  private Condition(
      String name,
      SourceLocation location,
      @Nullable Metric metric,
      double above,
      double below,
      List<TimeOfDayRange> hours,
      long holdNanos) {
    this.name = name;
    this.location = location;
    this.metric = metric;
    this.above = above;
    this.below = below;
    this.hours = ImmutableLists.copyOf(hours);
    this.holdNanos = holdNanos;
  }

  /** Creates a condition on a metric. A bound that does not apply is infinite. */
  public static Condition onMetric(
      String name,
      SourceLocation location,
      Metric metric,
      double above,
      double below,
      long holdNanos) {
    return new Condition(name, location, metric, above, below, Collections.emptyList(), holdNanos);
  }

  public static Condition during(
      String name, SourceLocation location, List<TimeOfDayRange> hours, long holdNanos) {
    return new Condition(name, location, null, 0, 0, hours, holdNanos);
  }

  public boolean isMetBy(double value) {
    return value > above && value < below;
  }

  /** The same text for as long as the name, and what meets it, are the same. */
  @Override
  public String toString() {
    return name + ": " + (metric == null ? hours : metric + " in " + above + " to " + below);
  }
}
