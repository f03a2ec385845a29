package sluice.controller.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.Faults;
import sluice.enforcement.feedback.Stir;

/**
 * Steps some control loops. After a fault they hold nothing back, for good. It has no thread of its
 * own.
 */
public final class Regulator {
  private static final long LOOK_NANOS = MILLISECONDS.toNanos(100);

  private final Enforcer enforcer;
  private final List<Loop> loops;
  private final @Nullable Stir stir;
  private final Faults faults;

  private boolean failed;

  private Regulator(Enforcer enforcer, Faults faults, @Nullable Stir stir, Loop... loops) {
    this.enforcer = enforcer;
    this.faults = faults;
    this.stir = stir;
    this.loops = Arrays.asList(loops);
  }

  /**
   * For rates, handlers and targets. It never blocks, and must be stepped after each edit and when
   * {@link Enforcer#stir} wakes it.
   */
  public static Regulator ofTraffic(
      Enforcer enforcer, Supplier<Sensor> cpu, Consumer<Adjustment> tell, Faults faults) {
    return new Regulator(
        enforcer,
        faults,
        enforcer.stir,
        new PaceLoop(enforcer, tell),
        new ShareLoop(enforcer, tell),
        new HandlerLoop(enforcer, cpu.get(), tell));
  }

  /**
   * For subscriber caps. It may block on a lock of the provider's, and must be stepped after each
   * edit.
   */
  public static Regulator ofCaps(
      Enforcer enforcer, Supplier<Sensor> cpu, Consumer<Adjustment> tell, Faults faults) {
    return new Regulator(enforcer, faults, null, new CapLoop(enforcer, cpu, tell));
  }

  /**
   * Always from the same thread. Returns the nanoseconds until more is due, or {@link
   * Long#MAX_VALUE}.
   */
  public long step() {
    long now = enforcer.clock.getAsLong();
    long sleep = Loop.NO_WORK;
    try {
      for (int i = 0; !failed && i < loops.size(); i++) {
        sleep = Math.min(sleep, loops.get(i).step(now));
      }
    } catch (RuntimeException | Error fault) {
      failed = true;
      faults.report("regulating", fault);
    }
    if (failed) {
      loops.forEach(loop -> loop.letGo(now));
      return Loop.NO_WORK;
    }
    if (stir == null) {
      return sleep;
    }
    if (sleep != Loop.NO_WORK) {
      return Math.min(sleep, LOOK_NANOS);
    } // Another loop may get work meanwhile.
    return stir.arm() ? LOOK_NANOS : sleep;
  }
}
