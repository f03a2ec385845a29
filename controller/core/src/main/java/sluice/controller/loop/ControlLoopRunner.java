package sluice.controller.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.EnforcementLog;
import sluice.enforcement.Enforcer;
import sluice.enforcement.feedback.TrafficSignal;

/**
 * Runs a group of control loops, one step at a time. After a fault it stops them for good, and
 * resets their settings to hold no traffic back. It has no thread of its own.
 */
public final class ControlLoopRunner {
  private static final long POLL_NANOS = MILLISECONDS.toNanos(100);

  private final Enforcer enforcer;
  private final List<ControlLoop> loops;
  private final @Nullable TrafficSignal trafficSignal;
  private final EnforcementLog faults;

  private boolean failed;

  private ControlLoopRunner(
      Enforcer enforcer,
      EnforcementLog faults,
      @Nullable TrafficSignal trafficSignal,
      ControlLoop... loops) {
    this.enforcer = enforcer;
    this.faults = faults;
    this.trafficSignal = trafficSignal;
    this.loops = Arrays.asList(loops);
  }

  /**
   * Creates the runner for automatic rates, handlers and latency targets. It never blocks, and must
   * be stepped after each policy edit and when {@link Enforcer#trafficSignal} wakes it.
   */
  public static ControlLoopRunner ofTraffic(
      Enforcer enforcer,
      Supplier<Sensor> cpu,
      Consumer<Adjustment> listener,
      EnforcementLog faults) {
    return new ControlLoopRunner(
        enforcer,
        faults,
        enforcer.trafficSignal,
        new PacingLoop(enforcer, listener),
        new WeightLoop(enforcer, listener),
        new ConcurrencyLoop(enforcer, cpu.get(), listener));
  }

  /**
   * Creates the runner for subscriber caps. It may block on a lock of the provider's, and must be
   * stepped after each policy edit.
   */
  public static ControlLoopRunner ofCaps(
      Enforcer enforcer,
      Supplier<Sensor> cpu,
      Consumer<Adjustment> listener,
      EnforcementLog faults) {
    return new ControlLoopRunner(enforcer, faults, null, new CapLoop(enforcer, cpu, listener));
  }

  /**
   * Steps each loop, and returns the nanoseconds until more is due, or {@link Long#MAX_VALUE}. It
   * must always be called from the same thread.
   */
  public long step() {
    long now = enforcer.clock.getAsLong();
    long sleep = ControlLoop.NO_WORK;
    try {
      for (int i = 0; !failed && i < loops.size(); i++) {
        sleep = Math.min(sleep, loops.get(i).step(now));
      }
    } catch (RuntimeException | Error fault) {
      failed = true;
      faults.fault("regulating", fault);
    }
    if (failed) {
      loops.forEach(loop -> loop.release(now));
      return ControlLoop.NO_WORK;
    }
    if (trafficSignal == null) {
      return sleep;
    }
    if (sleep != ControlLoop.NO_WORK) {
      return Math.min(sleep, POLL_NANOS);
    } // Another loop may get work meanwhile.
    return trafficSignal.arm() ? POLL_NANOS : sleep;
  }
}
