package sluice.policy.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An entry of {@code conditions}: a metric in a range, or hours of the day. Immutable. */
public final class Condition {
  public final String name;
  public final Place place;

  /** Null if it goes by the clock. */
  public final @Nullable Metric metric;

  /** Empty if it goes by a metric. */
  public final List<Hours> hours;

  /** How long it still holds after it was last met. */
  public final long holdNanos;

  private final double above;
  private final double below;

  private Condition(
      String name,
      Place place,
      @Nullable Metric metric,
      double above,
      double below,
      List<Hours> hours,
      long holdNanos) {
    this.name = name;
    this.place = place;
    this.metric = metric;
    this.above = above;
    this.below = below;
    this.hours = Collections.unmodifiableList(new ArrayList<>(hours));
    this.holdNanos = holdNanos;
  }

  /** A bound that does not apply is infinite. */
  public static Condition onMetric(
      String name, Place place, Metric metric, double above, double below, long holdNanos) {
    return new Condition(name, place, metric, above, below, Collections.emptyList(), holdNanos);
  }

  public static Condition during(String name, Place place, List<Hours> hours, long holdNanos) {
    return new Condition(name, place, null, 0, 0, hours, holdNanos);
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
