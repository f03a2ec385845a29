package sluice.controller.loop;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.controller.law.HandlerLaw;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Checkpoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.permit.Workload;
import sluice.policy.model.Snapshot;

/** Runs {@code handlers: auto}. */
final class HandlerLoop implements Loop {
  private final Enforcer enforcer;
  private final Sensor cpu;
  private final Consumer<Adjustment> tell;
  private final Beat beat = new Beat(HandlerLaw.PERIOD_NANOS);
  private @Nullable HandlerLaw law;
  private boolean measuring;
  private long beganNanos;

  HandlerLoop(Enforcer enforcer, Sensor cpu, Consumer<Adjustment> tell) {
    this.enforcer = enforcer;
    this.cpu = cpu;
    this.tell = tell;
  }

  @Override
  public long step(long nowNanos) {
    Snapshot snapshot = enforcer.snapshot();
    if (!snapshot.enforced || !snapshot.capacity.findsHandlers) {
      law = null;
      measuring = false;
      return NO_WORK;
    }
    if (!beat.isDue(nowNanos)) {
      return beat.nanosLeft(nowNanos);
    }
    Workload calls = enforcer.permits.takeWorkload();
    if (calls.mostAtOnce == 0) {
      measuring = false;
      return NO_WORK;
    }
    double busy = cpu.readOrNaN(nowNanos);
    if (measuring) {
      HandlerLaw before = law != null ? law : new HandlerLaw(snapshot.capacity.handlers);
      double rate = 1e9 * (double) calls.ended / (double) (nowNanos - beganNanos);
      law = before.after(calls.mostAtOnce, rate, busy);
      enforcer.permits.resize(law.handlers);
      if (law.handlers != before.handlers) {
        tell.accept(
            new Adjustment(
                    Adjustment.Type.HANDLERS, Checkpoint.HANDLING.pipe(), law.handlers, law.reason)
                .from("wanted", calls.mostAtOnce)
                .from("calls/s", rate)
                .from("cpu", busy));
      }
    }
    measuring = true;
    beganNanos = nowNanos;
    return beat.next(nowNanos);
  }

  @Override
  public void letGo(long nowNanos) {
    enforcer.permits.resize(0);
  }
}
