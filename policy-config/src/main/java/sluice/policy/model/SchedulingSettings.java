package sluice.policy.model;

import java.util.Arrays;
import java.util.Collections;
import java.util.Map;

/**
 * The {@code scheduling} section: how importance levels share a limited resource, by weights or by
 * strict priority.
 */
public final class SchedulingSettings {
  public static final SchedulingSettings DEFAULT =
      new SchedulingSettings(false, Collections.emptyMap());

  /** Strict priority; otherwise weighted-fair. */
  public final boolean strict;

  private final double[] weights = new double[Importance.LEVELS];

  /** Levels without a given weight get two to the power of the level. */
  public SchedulingSettings(boolean strict, Map<Integer, Double> givenWeights) {
    this.strict = strict;
    Arrays.setAll(weights, level -> givenWeights.getOrDefault(level, Math.pow(2, level)));
  }

  private SchedulingSettings(SchedulingSettings given, double[] factors) {
    this.strict = given.strict;
    Arrays.setAll(weights, level -> given.weights[level] * factors[level]);
  }

  /** Factors that change no weight. */
  public static double[] noBoosts() {
    double[] ones = new double[Importance.LEVELS];
    Arrays.fill(ones, 1);
    return ones;
  }

  /** A copy with each level's weight multiplied by its factor. */
  public SchedulingSettings times(double[] factors) {
    return new SchedulingSettings(this, factors);
  }

  public double weight(int importance) {
    return weights[importance];
  }
}
