package sluice.controller.sensor;

import java.util.concurrent.Callable;
import java.util.function.DoubleSupplier;

/**
 * Turns growing counters into a rate: the increase per second of the fastest one since the previous
 * reading.
 */
final class CounterRate implements Sensor {
  private final Callable<double[]> counters;
  private final DoubleSupplier divisor;
  private double[] before = {};
  private long beforeNanos;

  CounterRate(Callable<double[]> counters, DoubleSupplier divisor) {
    this.counters = counters;
    this.divisor = divisor;
  }

  @Override
  public double read(long nowNanos) throws Exception {
    double[] earlier = before;
    double seconds = (double) (nowNanos - beforeNanos) / 1e9;
    before = new double[0]; // After a failed reading, the next starts afresh.
    before = counters.call();
    beforeNanos = nowNanos;
    double most = earlier.length == before.length && seconds > 0 ? 0 : Double.NaN;
    for (int i = 0; i < earlier.length && !Double.isNaN(most); i++) {
      // A counter that went back was reset.
      most = before[i] < earlier[i] ? Double.NaN : Math.max(most, before[i] - earlier[i]);
    }
    return most / seconds / divisor.getAsDouble();
  }
}
