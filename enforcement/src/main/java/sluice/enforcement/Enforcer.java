package sluice.enforcement;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;
import sluice.enforcement.schedule.Scheduler;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Snapshot;

/** What an adapter and the policy loader see of enforcement. It has no thread of its own. */
public final class Enforcer {
  final Scheduler scheduler;
  private final String node;
  private final LongSupplier clock;
  private final Executor wakeThreads;
  private final Faults faults;
  private volatile Regime regime;
  private boolean failed;

  /**
   * Starts with everything passing.
   *
   * @param node the agent's name
   * @param clock monotonic nanoseconds
   * @param signal asks for a call of {@link #step}; must not block
   */
  public Enforcer(
      String node, LongSupplier clock, Runnable signal, Executor wakeThreads, Faults faults) {
    this.node = node;
    this.clock = clock;
    this.wakeThreads = wakeThreads;
    this.faults = faults;
    this.scheduler = new Scheduler(signal);
    this.regime = new Regime(Snapshot.OFF, node, clock, null);
  }

  /**
   * Puts a snapshot in force, in one step. After a fault in the scheduler, everything stays open.
   */
  public synchronized void apply(Snapshot snapshot) {
    if (!failed) {
      Regime next = new Regime(snapshot, node, clock, regime);
      scheduler.adopt(snapshot);
      regime = next;
    }
  }

  /** The snapshot in force. */
  public Snapshot snapshot() {
    return regime.snapshot;
  }

  /** Whether any message could be held back now. */
  public boolean paces() {
    return regime.paces;
  }

  public Source source(Source.Dispatcher dispatcher) {
    return new Source(dispatcher, wakeThreads, faults);
  }

  /**
   * A gate for one consumer's messages from the source.
   *
   * @param keepsUnusedTurn asked after a wake: true if the message still waits but could not go
   *     just then, so that the flow should keep the turn for its next try
   */
  public Flow flow(
      Client client, Operation operation, Source source, BooleanSupplier keepsUnusedTurn) {
    return new Flow(this, client, operation, source, keepsUnusedTurn);
  }

  /** Waiting times in microseconds, by the name of each policy in force. */
  public Map<String, Histogram> waitingTimes() {
    Map<String, Histogram> times = new LinkedHashMap<>();
    regime.meters.forEach((name, meter) -> times.put(name, meter.histogram()));
    return times;
  }

  /**
   * Hands out the turns that are due; always from the same thread. A fault opens every gate.
   *
   * @return the nanoseconds until more is due, or {@link Long#MAX_VALUE}
   */
  public long step() {
    try {
      return scheduler.step(nowNanos());
    } catch (RuntimeException | Error fault) {
      synchronized (this) {
        apply(Snapshot.OFF);
        failed = true;
      }
      scheduler.abort();
      faults.report("the scheduler", fault);
      return 0;
    }
  }

  Regime regime() {
    return regime;
  }

  long nowNanos() {
    return clock.getAsLong();
  }
}
