package sluice.controller.analysis;

import java.util.Arrays;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/**
 * Finds the likely cause of a growing delay by correlating it with hop count, load, traffic and
 * battery charge. Pearson's r must be significant, one-sided, by
 *
 * <pre>t = r √((n - 2) / (1 - r²))</pre>
 *
 * Any two trends correlate, and a battery always falls. So the signal must also have changed by
 * enough to matter.
 */
public final class DelayDiagnosis {
  private static final int SAMPLES = 40;
  private static final int FEWEST = 8;
  private static final double SIGNIFICANCE = 0.01;

  /** How many samples at each end of the series are averaged to measure a change. */
  private static final int END = 4;

  private static final double HOPS_THAT_MATTER = 0.5;
  private static final double LOAD_THAT_MATTERS = 0.12;
  private static final double TRAFFIC_THAT_MATTERS = 1.5;
  private static final double LEAST_BYTES_PER_SECOND = 1000;
  private static final double CHARGE_THAT_MATTERS = 0.05;

  private final RecentValues delays = new RecentValues(SAMPLES);
  private final RecentValues hops = new RecentValues(SAMPLES);
  private final RecentValues loads = new RecentValues(SAMPLES);
  private final RecentValues traffic = new RecentValues(SAMPLES);
  private final RecentValues spent = new RecentValues(SAMPLES);
  private double correlation = Double.NaN;

  /** Adds one period's values. Unknown ones are NaN, and the load and the charge are fractions. */
  public void add(
      double delay, double distance, double load, double bytesPerSecond, double charge) {
    delays.add(delay);
    hops.add(distance);
    loads.add(load);
    traffic.add(bytesPerSecond);
    spent.add(1 - charge);
  }

  /**
   * The cause that correlates best. If no signal explains the delay, the path itself is taken to
   * have grown longer.
   */
  public DelayCause cause() {
    double distance = explains(hops, before -> before + HOPS_THAT_MATTER);
    double overload =
        Math.max(
            explains(loads, before -> before + LOAD_THAT_MATTERS),
            explains(traffic, before -> before * TRAFFIC_THAT_MATTERS + LEAST_BYTES_PER_SECOND));
    double battery = explains(spent, before -> before + CHARGE_THAT_MATTERS);
    double best = Math.max(distance, Math.max(overload, battery));
    correlation = best > 0 ? best : Double.NaN;
    return distance >= best
        ? DelayCause.DISTANCE
        : overload >= best ? DelayCause.OVERLOAD : DelayCause.BATTERY;
  }

  /** The r behind the latest {@link #cause}; NaN if none was significant. */
  public double correlation() {
    return correlation;
  }

  /**
   * The signal's correlation with the delay, or 0 if it explains nothing. {@code enough} maps the
   * signal's first level to the level that it must have reached.
   */
  private double explains(RecentValues signal, DoubleUnaryOperator enough) {
    double[] values = signal.values();
    int n = values.length;
    if (n < FEWEST
        || !Arrays.stream(values).allMatch(Double::isFinite)
        || mean(values, n - END) < enough.applyAsDouble(mean(values, 0))) {
      return 0;
    }
    double r = pearson(delays.values(), values);
    return isSignificant(r, n) ? r : 0;
  }

  static boolean isSignificant(double r, int n) {
    if (!(r > 0)) {
      return false;
    }
    // With θ = asin r, Student's t has the tail (1 - I(θ) / I(π/2)) / 2, where I integrates
    // cos^(n-3).
    double inside = integralOfCosinePower(n - 3, Math.asin(Math.min(1, r)));
    return (1 - inside / integralOfCosinePower(n - 3, Math.PI / 2)) / 2 < SIGNIFICANCE;
  }

  /** From 0 to the angle, by the reduction formula. */
  private static double integralOfCosinePower(int power, double angle) {
    if (power < 2) {
      return power == 0 ? angle : Math.sin(angle);
    }
    return (Math.pow(Math.cos(angle), power - 1) * Math.sin(angle)
            + (power - 1) * integralOfCosinePower(power - 2, angle))
        / power;
  }

  /** NaN if either series is constant. */
  private static double pearson(double[] xs, double[] ys) {
    return covariance(xs, ys) / Math.sqrt(covariance(xs, xs) * covariance(ys, ys));
  }

  private static double covariance(double[] xs, double[] ys) {
    double meanX = Arrays.stream(xs).sum() / xs.length;
    double meanY = Arrays.stream(ys).sum() / ys.length;
    return IntStream.range(0, xs.length).mapToDouble(i -> (xs[i] - meanX) * (ys[i] - meanY)).sum()
        / xs.length;
  }

  private static double mean(double[] values, int from) {
    return Arrays.stream(values, from, from + END).sum() / END;
  }
}
