package sluice.controller.budget;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Divides an amount by weighted max-min fairness: nobody gets more than it wants while another
 * wants more. What nobody wants is spread too, as room to grow.
 */
final class MaxMinFairness {
  private MaxMinFairness() {}

  /**
   * Returns whole shares. What rounding leaves over goes first to those who want {@link
   * Demand#ALL}, who take turns as {@code turn} grows.
   */
  static long[] of(long whole, long[] wanted, double[] weights, long turn) {
    double[] exact = exact((double) whole, wanted, weights);
    long[] shares = Arrays.stream(exact).mapToLong(share -> (long) share).toArray();
    List<Integer> unsatisfied = new ArrayList<>();
    IntStream.range(0, shares.length)
        .filter(i -> wanted[i] == Demand.ALL)
        .forEach(unsatisfied::add);
    Collections.rotate(unsatisfied, (int) (turn % Math.max(1, unsatisfied.size())));
    IntStream.range(0, shares.length)
        .filter(i -> wanted[i] != Demand.ALL && wanted[i] > shares[i])
        .forEach(unsatisfied::add);
    unsatisfied.stream()
        .limit(Math.max(0, whole - Arrays.stream(shares).sum()))
        .forEach(i -> shares[i]++);
    return shares;
  }

  private static double[] exact(double whole, long[] wanted, double[] weights) {
    double[] shares = new double[wanted.length];
    double allWeights = Arrays.stream(weights).sum();
    double left = whole;
    double weightLeft = allWeights;
    for (int i :
        IntStream.range(0, wanted.length)
            .boxed()
            .sorted(Comparator.comparingDouble(each -> (double) wanted[each] / weights[each]))
            .collect(Collectors.toList())) {
      shares[i] =
          Math.min((double) wanted[i], left * weights[i] / Math.max(weights[i], weightLeft));
      left -= shares[i];
      weightLeft -= weights[i];
    }
    for (int i = 0; i < shares.length; i++) {
      shares[i] += Math.max(0, left) * weights[i] / allWeights;
    }
    return shares;
  }
}
