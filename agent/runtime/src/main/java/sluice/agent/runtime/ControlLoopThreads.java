package sluice.agent.runtime;

import java.util.HashSet;
import java.util.Set;
import java.util.function.Supplier;
import sluice.controller.loop.Adjustment;
import sluice.controller.loop.ControlLoopRunner;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.Metric;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SchedulingSettings;

/** Runs the control loops, on threads that start with the first file that needs them. */
final class ControlLoopThreads {
  private final Enforcer enforcer;
  private final AgentLog log;
  private final StepThread traffic = new StepThread("regulator");
  private final StepThread caps = new StepThread("caps");
  private final Set<StepThread> started = new HashSet<>();

  ControlLoopThreads(Enforcer enforcer, AgentLog log) {
    this.log = log;
    this.enforcer = enforcer;
  }

  /** Starts or wakes the threads that the file needs. Call once the file is in force. */
  synchronized void follow(PolicySnapshot file) {
    Supplier<Sensor> cpu = () -> Sensor.of(new Metric(Metric.Kind.CPU, "", ""), enforcer);
    if ((file.capacity.findsHandlers
            || !enforcer.bottlenecks().isEmpty()
            || !enforcer.targets().isEmpty())
        && started.add(traffic)) {
      enforcer.trafficSignal.wakes(traffic::signal);
      traffic.start(ControlLoopRunner.ofTraffic(enforcer, cpu, this::report, log)::step);
    }
    if (file.caps.stream().anyMatch(cap -> cap.control != null) && started.add(caps)) {
      caps.start(ControlLoopRunner.ofCaps(enforcer, cpu, this::report, log)::step);
    }
    started.forEach(StepThread::signal);
  }

  /**
   * Ends the threads. Does not wait for that of the caps, which may be stuck on a lock of the
   * host's.
   */
  void stop() throws InterruptedException {
    caps.end();
    traffic.stop();
    enforcer.boost(SchedulingSettings.noBoosts());
  }

  private void report(Adjustment adjustment) {
    log.health.decided(adjustment);
    if (adjustment.type.isSignal() && adjustment.value > 0) {
      log.once(adjustment.type + adjustment.subject, adjustment.reason);
    }
  }
}
