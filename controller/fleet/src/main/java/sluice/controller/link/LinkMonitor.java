package sluice.controller.link;

import org.jspecify.annotations.Nullable;
import sluice.controller.analysis.DelayCause;
import sluice.controller.analysis.DelayDiagnosis;
import sluice.controller.analysis.DelayForecast;
import sluice.controller.analysis.WindowedMinimum;
import sluice.policy.model.ConnectionLimit;

/**
 * Tracks the round-trip time, jitter and failures of one connection or bridge, and decides whether
 * it is in alarm. Times are in milliseconds.
 */
public final class LinkMonitor {
  /** The inverse of the gain in RFC 3550's jitter estimate. */
  private static final double JITTER_MEMORY = 16;

  private static final int FAILURES_TO_RAISE = 3;
  private static final int FORGOTTEN_AFTER = 30;
  private static final int PROVEN_AFTER = 5;

  private final WindowedMinimum minimum = new WindowedMinimum();
  private DelayForecast warning = new DelayForecast();
  private DelayDiagnosis diagnosis = new DelayDiagnosis();
  private ConnectionLimit limit = ConnectionLimit.USUAL;
  private double roundTrip = Double.NaN;
  private double oneWay = Double.NaN;
  private double jitter;
  private double bytesPerSecond;
  private int missed;
  private boolean down;
  private int unmeasured;
  private int withinLimits;
  private String alarm = "";
  private @Nullable DelayCause cause;

  /** Ends a period: takes its measurements, and updates the alarm. */
  public void read(
      DelaySampler delays, DelayFactors factors, ConnectionLimit limit, long nowNanos) {
    DelaySample delaySample = delays.take();
    this.limit = limit;
    bytesPerSecond = factors.bytesPerSecond;
    missed = delaySample.missed;
    down = delaySample.down;
    double best = Double.isNaN(minimum.value()) ? 0 : minimum.value();
    // A client that only sends shows its delay in one direction.
    double sample =
        Double.isNaN(delaySample.roundTrip) ? best + 2 * delaySample.lateBy : delaySample.roundTrip;
    if (!Double.isNaN(sample)) {
      measure(sample, delaySample.lateBy, factors, nowNanos);
    } else if (++unmeasured == FORGOTTEN_AFTER) {
      warning = new DelayForecast();
      diagnosis = new DelayDiagnosis();
      roundTrip = Double.NaN;
      oneWay = Double.NaN;
      jitter = 0;
    }
    alarm = trouble();
    withinLimits =
        alarm.isEmpty() && !down && roundTrip < limit.roundTripMillis
            ? Math.min(PROVEN_AFTER, withinLimits + 1)
            : 0;
    // The cause is found once per alarm, since a delay that has levelled off correlates with
    // nothing.
    cause = !warning.isRaised() ? null : cause != null ? cause : diagnosis.cause();
  }

  private void measure(double sample, double lateBy, DelayFactors factors, long nowNanos) {
    unmeasured = 0;
    minimum.add(sample, nowNanos);
    jitter += Double.isNaN(roundTrip) ? 0 : (Math.abs(sample - roundTrip) - jitter) / JITTER_MEMORY;
    roundTrip = sample;
    oneWay = Double.isNaN(lateBy) ? sample / 2 : Math.min(sample, minimum.value() / 2 + lateBy);
    warning.add(sample, limit.roundTripMillis);
    diagnosis.add(sample, factors.hops, factors.load, factors.bytesPerSecond, factors.battery);
  }

  private String trouble() {
    if (down && missed >= FAILURES_TO_RAISE) {
      return "it is down";
    }
    if (warning.isRaised()) {
      return "its round trip "
          + (roundTrip >= limit.roundTripMillis ? "is over " : "is about to pass ")
          + Math.round(limit.roundTripMillis)
          + " ms";
    }
    return jitter > limit.jitterMillis
        ? "its jitter is over " + Math.round(limit.jitterMillis) + " ms"
        : "";
  }

  /** What is wrong, in words; empty if nothing is. */
  public String alarm() {
    return alarm;
  }

  /** Whether it has met its limits for some periods. */
  public boolean isProven() {
    return withinLimits == PROVEN_AFTER;
  }

  /**
   * The round trip to expect if nothing is changed, which a plan must beat. Infinite while the
   * connection is down.
   */
  public double expectedRoundTrip() {
    return down
        ? Double.POSITIVE_INFINITY
        : alarm.isEmpty() ? roundTrip : Math.max(roundTrip + jitter, warning.forecast());
  }

  public @Nullable DelayCause cause() {
    return cause;
  }

  public double correlation() {
    return cause == null ? Double.NaN : diagnosis.correlation();
  }

  public double roundTrip() {
    return down ? Double.NaN : roundTrip;
  }

  /** The least round trip lately. */
  public double best() {
    return minimum.value();
  }

  public double oneWay() {
    return down ? Double.NaN : oneWay;
  }

  public double jitter() {
    return jitter;
  }

  public double forecast() {
    return Double.isNaN(roundTrip()) ? Double.NaN : warning.forecast();
  }

  public double threshold() {
    return warning.threshold();
  }

  public double limit() {
    return limit.roundTripMillis;
  }

  public double bytesPerSecond() {
    return bytesPerSecond;
  }

  /** How many probes or keep-alives in a row have been missed. */
  public int missed() {
    return missed;
  }

  public boolean isDown() {
    return down;
  }
}
