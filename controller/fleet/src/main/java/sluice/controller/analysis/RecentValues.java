package sluice.controller.analysis;

import java.util.Arrays;

/** A ring buffer of the latest values of a series. */
final class RecentValues {
  private final double[] ring;
  private int next;
  private int size;

  RecentValues(int length) {
    ring = new double[length];
  }

  void add(double value) {
    ring[next] = value;
    next = (next + 1) % ring.length;
    size = Math.min(ring.length, size + 1);
  }

  int size() {
    return size;
  }

  /** The value so many steps before the latest. Past the oldest, it returns the oldest. */
  double back(int steps) {
    return ring[Math.floorMod(next - 1 - Math.min(steps, size - 1), ring.length)];
  }

  double[] values() {
    double[] values = new double[size];
    Arrays.setAll(values, i -> back(size - 1 - i));
    return values;
  }
}
