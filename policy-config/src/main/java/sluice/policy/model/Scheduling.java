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

  public double weight(int importance) {
    return weights[importance];
  }
}
