package sluice.enforcement.demand;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * Computes how much of a capacity each of several competitors could get, given what the others
 * want.
 */
final class FairShares {
  private FairShares() {}

  /** Max-min fairness. For one that wants little the answer errs on the low side. */
  static double[] byWeight(double capacity, double[] wanted, double[] weights) {
    int[] modestFirst =
        IntStream.range(0, wanted.length)
            .filter(i -> wanted[i] > 0)
            .boxed()
            .sorted(Comparator.comparingDouble(i -> wanted[i] / weights[i]))
            .mapToInt(i -> i)
            .toArray();
    double left = capacity;
    double weightLeft = Arrays.stream(modestFirst).mapToDouble(i -> weights[i]).sum();
    double allWeights = weightLeft;
    double level = 0;
    for (int i : modestFirst) {
      if (wanted[i] / weights[i] >= left / weightLeft) {
        level = left / weightLeft;
        left = 0;
        break;
      }
      left -= wanted[i];
      weightLeft -= weights[i];
    }
    double[] shares = new double[wanted.length];
    for (int i = 0; i < shares.length; i++) {
      double even = capacity * weights[i] / (allWeights + (wanted[i] > 0 ? 0 : weights[i]));
      shares[i] =
          Math.max(even, level > 0 ? Math.min(wanted[i], level * weights[i]) : wanted[i] + left);
    }
    return shares;
  }

  /** Strict priority: the highest index is served first. */
  static double[] strictly(double capacity, double[] wanted) {
    double[] shares = new double[wanted.length];
    double left = capacity;
    for (int i = wanted.length - 1; i >= 0; i--) {
      shares[i] = left;
      left = Math.max(0, left - wanted[i]);
    }
    return shares;
  }
}
