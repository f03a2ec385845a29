package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Instant;
import java.util.Set;
import sluice.controller.condition.ConditionEvaluator;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.text.Printable;

/** Runs the switchboard, on a thread that starts with the first file that uses a condition. */
final class ConditionThread {
  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  private final ConditionEvaluator evaluator;
  private final StepThread thread = new StepThread("conditions");
  private boolean started;

  ConditionThread(Enforcer enforcer) {
    evaluator =
        new ConditionEvaluator(
            metric -> Sensor.of(metric, enforcer),
            System::nanoTime,
            Instant::now,
            snapshot -> apply(enforcer, snapshot),
            Log::say);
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

  /** Does not wait for the thread, which may be stuck in a bean of the host's. */
  void stop() {
    evaluator.close();
    thread.end();
  }

  /** Marks every change in the report, also those that the log leaves out. */
  private static void apply(Enforcer enforcer, PolicySnapshot snapshot) {
    Set<String> before = enforcer.holding();
    enforcer.apply(snapshot);
    Set<String> after = enforcer.holding();
    after.stream()
        .filter(name -> !before.contains(name))
        .forEach(
            name -> Log.HEALTH.mark("condition", "condition " + Printable.quoted(name) + " holds"));
    before.stream()
        .filter(name -> !after.contains(name))
        .forEach(
            name ->
                Log.HEALTH.mark("condition", "condition " + Printable.quoted(name) + " has ended"));
  }

  private long step() {
    try {
      return evaluator.step();
    } catch (RuntimeException | Error fault) {
      Log.once(
          "conditions", "fault while reading the conditions; they stay as they were: " + fault);
      return RETRY_NANOS;
    }
  }
}
