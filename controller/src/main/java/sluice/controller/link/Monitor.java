package sluice.controller.link;

import org.jspecify.annotations.Nullable;
import sluice.controller.analysis.Cause;
import sluice.controller.analysis.Diagnosis;
import sluice.controller.analysis.Floor;
import sluice.controller.analysis.Forewarning;
import sluice.policy.model.LinkLimit;

/** The health of one connection or bridge, period by period. Times are in milliseconds. */
public final class Monitor {
  /** RFC 3550's gain. */
  private static final double JITTER_MEMORY = 16;

  private static final int FAILURES_TO_RAISE = 3;
  private static final int FORGOTTEN_AFTER = 30;
  private static final int PROVEN_AFTER = 5;

  private final Floor floor = new Floor();
  private Forewarning warning = new Forewarning();
  private Diagnosis diagnosis = new Diagnosis();
  private LinkLimit limit = LinkLimit.USUAL;
  private double roundTrip = Double.NaN;
  private double oneWay = Double.NaN;
  private double jitter;
  private double bytesPerSecond;
  private int missed;
  private boolean down;
  private int unmeasured;
  private int withinLimits;
  private String alarm = "";
  private @Nullable Cause cause;

  /** Ends a period. */
  public void read(Echoes echoes, Surroundings around, LinkLimit limit, long nowNanos) {
    Reading reading = echoes.take();
    this.limit = limit;
    bytesPerSecond = around.bytesPerSecond;
    missed = reading.missed;
    down = reading.down;
    double best = Double.isNaN(floor.value()) ? 0 : floor.value();
    // A client that only sends shows its delay in one direction.
    double sample = Double.isNaN(reading.roundTrip) ? best + 2 * reading.lateBy : reading.roundTrip;
    if (!Double.isNaN(sample)) {
      measure(sample, reading.lateBy, around, nowNanos);
    } else if (++unmeasured == FORGOTTEN_AFTER) {
      warning = new Forewarning();
      diagnosis = new Diagnosis();
      roundTrip = Double.NaN;
      oneWay = Double.NaN;
      jitter = 0;
    }
    alarm = trouble();
    withinLimits =
        alarm.isEmpty() && !down && roundTrip < limit.roundTripMillis
            ? Math.min(PROVEN_AFTER, withinLimits + 1)
            : 0;
    // Named once, since a delay that has levelled off correlates with nothing.
    cause = !warning.isRaised() ? null : cause != null ? cause : diagnosis.cause();
  }

  private void measure(double sample, double lateBy, Surroundings around, long nowNanos) {
    unmeasured = 0;
    floor.add(sample, nowNanos);
    jitter += Double.isNaN(roundTrip) ? 0 : (Math.abs(sample - roundTrip) - jitter) / JITTER_MEMORY;
    roundTrip = sample;
    oneWay = Double.isNaN(lateBy) ? sample / 2 : Math.min(sample, floor.value() / 2 + lateBy);
    warning.add(sample, limit.roundTripMillis);
    diagnosis.add(sample, around.hops, around.load, around.bytesPerSecond, around.battery);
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

  /** The delay that a plan must beat. */
  public double outlook() {
    return down
        ? Double.POSITIVE_INFINITY
        : alarm.isEmpty() ? roundTrip : Math.max(roundTrip + jitter, warning.forecast());
  }

  public @Nullable Cause cause() {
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
    return floor.value();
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

  /** Probes or keep-alives in a row. */
  public int missed() {
    return missed;
  }

  public boolean isDown() {
    return down;
  }
}
