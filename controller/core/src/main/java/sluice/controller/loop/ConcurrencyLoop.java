package sluice.controller.loop;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.controller.law.ConcurrencyLaw;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.EnforcementPoint;
import sluice.enforcement.Enforcer;
import sluice.enforcement.permit.HandlerStatistics;
import sluice.policy.model.PolicySnapshot;

/** The control loop for {@code handlers: auto}: it adjusts how many listener calls run at once. */
final class ConcurrencyLoop implements ControlLoop {
  private final Enforcer enforcer;
  private final Sensor cpu;
  private final Consumer<Adjustment> listener;
  private final LoopPeriod period = new LoopPeriod(ConcurrencyLaw.PERIOD_NANOS);
  private @Nullable ConcurrencyLaw law;
  private boolean measuring;
  private long beganNanos;

  ConcurrencyLoop(Enforcer enforcer, Sensor cpu, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.cpu = cpu;
    this.listener = listener;
  }

  @Override
  public long step(long nowNanos) {
    PolicySnapshot snapshot = enforcer.snapshot();
    if (!snapshot.enforced || !snapshot.capacity.findsHandlers) {
      law = null;
      measuring = false;
      return NO_WORK;
    }
    if (!period.isDue(nowNanos)) {
      return period.nanosLeft(nowNanos);
    }
    HandlerStatistics calls = enforcer.handlerScheduler.takeStatistics();
    if (calls.mostAtOnce == 0) {
      measuring = false;
      return NO_WORK;
    }
    double busy = cpu.readOrNaN(nowNanos);
    if (measuring) {
      ConcurrencyLaw before = law != null ? law : new ConcurrencyLaw(snapshot.capacity.handlers);
      double rate = 1e9 * (double) calls.ended / (double) (nowNanos - beganNanos);
      law = before.after(calls.mostAtOnce, rate, busy);
      enforcer.handlerScheduler.resize(law.handlers);
      if (law.handlers != before.handlers) {
        listener.accept(
            new Adjustment(
                    Adjustment.Type.HANDLERS,
                    EnforcementPoint.HANDLING.reportName(),
                    law.handlers,
                    law.reason)
                .from("wanted", calls.mostAtOnce)
                .from("calls/s", rate)
                .from("cpu", busy));
      }
    }
    measuring = true;
    beganNanos = nowNanos;
    return period.next(nowNanos);
  }

  @Override
  public void release(long nowNanos) {
    enforcer.handlerScheduler.resize(0);
  }
}
