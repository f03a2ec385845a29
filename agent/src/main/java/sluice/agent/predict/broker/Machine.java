package sluice.agent.predict.broker;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.time.Instant;
import java.util.HashSet;
import java.util.Set;
import sluice.controller.condition.Switchboard;
import sluice.controller.loop.Regulator;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Condition;
import sluice.policy.model.Snapshot;

/** The agent's real enforcer, control loops and conditions, with their threads on a clockwork. */
final class Machine {
  /** From a grant until a wake thread is in the broker's dispatch. */
  private static final long WAKE_NANOS = MICROSECONDS.toNanos(100);

  private static final long LOOK_NANOS = MICROSECONDS.toNanos(2);
  private static final Sensor UNREADABLE = nowNanos -> Double.NaN;

  final Clockwork clock = new Clockwork();
  final Enforcer enforcer;
  private final Clockwork.Sleeper scheduler = clock.new Sleeper(this::schedule);
  private long sweepsBusyUntilNanos;

  Machine(Scenario scenario) {
    enforcer =
        new Enforcer(
            scenario.node,
            clock::nowNanos,
            scheduler::wake,
            work -> clock.after(WAKE_NANOS, work),
            Machine::fail);
    Regulator loops = Regulator.ofTraffic(enforcer, () -> UNREADABLE, told -> {}, Machine::fail);
    Clockwork.Sleeper regulator = clock.new Sleeper(loops::step);
    enforcer.stir.wakes(regulator::wake);
    Switchboard conditions =
        new Switchboard(
            metric -> metric.kind.isOfDemand() ? Sensor.of(metric, enforcer) : UNREADABLE,
            clock::nowNanos,
            () -> Instant.EPOCH,
            snapshot -> {
              enforcer.apply(snapshot.whileHolding(holding(snapshot, scenario.holding)));
              regulator.wake();
            },
            news -> {});
    conditions.adopt(scenario.policy);
    clock.new Sleeper(conditions::step).wake();
  }

  static boolean followsLoad(Condition condition) {
    return condition.metric != null && condition.metric.kind.isOfDemand();
  }

  /** Sweeps share one thread. */
  void sweepSoon(Runnable sweep) {
    clock.after(
        Math.max(WAKE_NANOS, sweepsBusyUntilNanos - clock.nowNanos()),
        () -> {
          if (sweepsBusyUntilNanos > clock.nowNanos()) {
            sweepSoon(sweep);
          } else {
            sweep.run();
          }
        });
  }

  void sweptPast(int messages) {
    sweepsBusyUntilNanos = clock.nowNanos() + messages * LOOK_NANOS;
  }

  private long schedule() {
    return enforcer.step();
  }

  private static Set<String> holding(Snapshot snapshot, Set<String> given) {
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
