package sluice.agent.simulator.broker;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import sluice.controller.condition.ConditionEvaluator;
import sluice.controller.loop.ControlLoopRunner;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Condition;
import sluice.policy.model.PolicySnapshot;

/**
 * Runs the agent's real enforcer, control loops and conditions on a simulated clock instead of on
 * threads.
 */
final class SimulatedAgent {
  /** From a grant until a wake thread is in the broker's dispatch. */
  private static final long WAKE_NANOS = MICROSECONDS.toNanos(100);

  private static final long SCAN_NANOS_PER_MESSAGE = MICROSECONDS.toNanos(2);
  private static final Sensor UNREADABLE = nowNanos -> Double.NaN;

  final SimulatedClock clock = new SimulatedClock();
  final Enforcer enforcer;
  private final SimulatedClock.Sleeper scheduler = clock.new Sleeper(this::schedule);
  private long scansBusyUntilNanos;

  SimulatedAgent(Scenario scenario) {
    enforcer =
        new Enforcer(
            scenario.node,
            clock::nowNanos,
            scheduler::wake,
            work -> clock.after(WAKE_NANOS, work),
            SimulatedAgent::fail);
    ControlLoopRunner loops =
        ControlLoopRunner.ofTraffic(enforcer, () -> UNREADABLE, told -> {}, SimulatedAgent::fail);
    SimulatedClock.Sleeper loopThread = clock.new Sleeper(loops::step);
    enforcer.trafficSignal.wakes(loopThread::wake);
    ConditionEvaluator conditions =
        new ConditionEvaluator(
            metric -> metric.kind.isOfDemand() ? Sensor.of(metric, enforcer) : UNREADABLE,
            clock::nowNanos,
            () -> Instant.EPOCH,
            snapshot -> {
              enforcer.apply(snapshot.whileHolding(holding(snapshot, scenario.holding)));
              loopThread.wake();
            },
            news -> {});
    conditions.adopt(scenario.policy);
    clock.new Sleeper(conditions::step).wake();
  }

  static boolean followsLoad(Condition condition) {
    return condition.metric != null && condition.metric.kind.isOfDemand();
  }

  /**
   * Schedules a drop scan. The scans share one simulated thread, so each waits for the one before.
   */
  void scanSoon(Runnable scan) {
    clock.after(
        Math.max(WAKE_NANOS, scansBusyUntilNanos - clock.nowNanos()),
        () -> {
          if (scansBusyUntilNanos > clock.nowNanos()) {
            scanSoon(scan);
          } else {
            scan.run();
          }
        });
  }

  void scanned(int messages) {
    scansBusyUntilNanos = clock.nowNanos() + messages * SCAN_NANOS_PER_MESSAGE;
  }

  private long schedule() {
    return enforcer.step();
  }

  private static Set<String> holding(PolicySnapshot snapshot, Set<String> given) {
    Set<String> holding = new HashSet<>(given);
    snapshot.conditions.stream()
        .filter(condition -> followsLoad(condition) && snapshot.holding.contains(condition.name))
        .forEach(condition -> holding.add(condition.name));
    return holding;
  }

  private static void fail(String where, Throwable fault) {
    throw new IllegalStateException("a fault in " + where, fault);
  }
}
