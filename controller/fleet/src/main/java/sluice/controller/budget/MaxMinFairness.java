package sluice.controller.budget;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Divides an amount by weighted max-min fairness: nobody gets more than it wants while another
 * wants more.
 */
final class MaxMinFairness {
  private MaxMinFairness() {}

  /** The parts add up to the whole, since what nobody wants is spread too, as room to grow. */
  static double[] of(double whole, double[] wanted, double[] weights) {
    double[] parts = new double[wanted.length];
    double allWeights = Arrays.stream(weights).sum();
    double left = whole;
    double weightLeft = allWeights;
    for (int i :
        IntStream.range(0, wanted.length)
            .boxed()
            .sorted(Comparator.comparingDouble(each -> wanted[each] / weights[each]))
            .collect(Collectors.toList())) {
      parts[i] = Math.min(wanted[i], left * weights[i] / Math.max(weights[i], weightLeft));
      left -= parts[i];
      weightLeft -= weights[i];
    }
    for (int i = 0; i < parts.length; i++) {
      parts[i] += Math.max(0, left) * weights[i] / allWeights;
    }
    return parts;
  }
}
