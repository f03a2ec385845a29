package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.util.Set;
import sluice.controller.condition.ConditionEvaluator;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.host.Printable;

/**
 * The thread that evaluates the policy file's conditions. It starts with the first file that uses a
 * condition.
 */
final class ConditionThread {
  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  private final AgentLog log;
  private final ConditionEvaluator evaluator;
  private final StepThread thread = new StepThread("conditions");
  private boolean started;

  ConditionThread(Enforcer enforcer, AgentLog log) {
    this.log = log;
    evaluator =
        new ConditionEvaluator(
            metric -> Sensor.of(metric, enforcer),
            System::nanoTime,
            Instant::now,
            snapshot -> apply(enforcer, snapshot),
            log::say);
  }

  synchronized void enforce(PolicySnapshot file) {
    boolean needed = evaluator.adopt(file);
    if (needed && !started) {
      thread.start(this::step);
      started = true;
    } else if (needed) {
      thread.signal();
    }
  }

  /** Ends the thread without waiting for it, since it may be stuck in an MBean of the host's. */
  void stop() {
    evaluator.close();
    thread.end();
  }

  /**
   * Applies the snapshot, and marks each condition that starts or ends in the report, even where
   * the log leaves that out.
   */
  private void apply(Enforcer enforcer, PolicySnapshot snapshot) {
    Set<String> before = enforcer.holding();
    enforcer.apply(snapshot);
    Set<String> after = enforcer.holding();
    after.stream()
        .filter(name -> !before.contains(name))
        .forEach(
            name -> log.health.mark("condition", "condition " + Printable.quoted(name) + " holds"));
    before.stream()
        .filter(name -> !after.contains(name))
        .forEach(
            name ->
                log.health.mark("condition", "condition " + Printable.quoted(name) + " has ended"));
  }

  private long step() {
    try {
      return evaluator.step();
    } catch (RuntimeException | Error fault) {
      log.once(
          "conditions", "fault while reading the conditions; they stay as they were: " + fault);
      return RETRY_NANOS;
    }
  }
}
