package sluice.policy.model;

import java.util.Arrays;
import java.util.Collections;
import java.util.Map;

/** How importance divides something scarce. */
public final class Scheduling {
  public static final Scheduling DEFAULT = new Scheduling(false, Collections.emptyMap());

  /** Strict priority; otherwise weighted-fair. */
  public final boolean strict;

  private final double[] weights = new double[Importance.LEVELS];

  /** Levels without a given weight get two to the power of the level. */
  public Scheduling(boolean strict, Map<Integer, Double> givenWeights) {
    this.strict = strict;
    Arrays.setAll(weights, level -> givenWeights.getOrDefault(level, Math.pow(2, level)));
  }

  private Scheduling(Scheduling given, double[] factors) {
    this.strict = given.strict;
    Arrays.setAll(weights, level -> given.weights[level] * factors[level]);
  }

  /** Factors that change no weight. */
  public static double[] noBoosts() {
    double[] ones = new double[Importance.LEVELS];
    Arrays.fill(ones, 1);
    return ones;
  }

  /** With each level's weight multiplied by its factor. */
  public Scheduling times(double[] factors) {
    return new Scheduling(this, factors);
  }

  public double weight(int importance) {
    return weights[importance];
  }
}
