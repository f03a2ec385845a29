package sluice.enforcement;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.demand.Demands;
import sluice.enforcement.order.Room;
import sluice.enforcement.permit.Permits;
import sluice.enforcement.schedule.Alarms;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.window.Window;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Snapshot;

/** What an adapter and the policy loader see of enforcement. It has no thread of its own. */
public final class Enforcer {
  /** The share of the heap that overtaking may use. */
  private static final int HEAP_PER_ROOM = 8;

  final Scheduler scheduler;
  final Alarms alarms;
  final Permits permits;

  /** Monotonic nanoseconds. */
  public final LongSupplier clock;

  final Faults faults;

  /** Kept up only while the policy asks for it. */
  public final Demands demands = new Demands();

  private final Set<Waitlist> waitlists = Collections.newSetFromMap(new WeakHashMap<>());
  private final Room room = new Room(Runtime.getRuntime().maxMemory() / HEAP_PER_ROOM);
  private String node;

  private final Executor wakeThreads;

  private volatile Regime regime;
  private boolean failed;
  private boolean running;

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
    this.alarms = new Alarms(signal);
    this.permits = new Permits(clock, alarms);
    this.regime = new Regime(Snapshot.OFF, node, clock, null, false);
  }

  /**
   * Puts a snapshot in force, in one step. After a fault in the scheduler, everything stays open.
   */
  public synchronized void apply(Snapshot snapshot) {
    if (!failed) {
      Regime next = new Regime(snapshot, node, clock, regime, running);
      scheduler.adopt(snapshot);
      regime = next;
      permits.adopt(snapshot);
      if (next.watchesLines) {
        synchronized (waitlists) {
          waitlists.forEach(Waitlist::prompt);
        }
      }
    }
  }

  /** Start-up is over: a drop rule that comes from now on spares what waits already. */
  public synchronized void noteRunning() {
    running = true;
  }

  /** Whether arrivals in queues and subscriptions are of any interest. */
  public boolean watchesLines() {
    return regime.watchesLines;
  }

  public Waitlist waitlist(Waitlist.Sweeper sweeper) {
    Waitlist line = new Waitlist(this, sweeper);
    synchronized (waitlists) {
      waitlists.add(line);
    }
    return line;
  }

  /** Changes the agent's name, from the next snapshot on. */
  public synchronized void nameNode(String name) {
    node = name;
  }

  /** Lets everything pass, and wakes all that waits, also for a window or for memory. */
  public void releaseAll() {
    apply(Snapshot.OFF);
    alarms.bringForward();
  }

  /** Whether an application's send could be held back or changed now. */
  public boolean gatesSends() {
    return regime.gatesSends;
  }

  /** Whether an application's browser could be held back now. */
  public boolean gatesBrowsers() {
    return regime.gatesBrowsers;
  }

  /**
   * The gates for one thread of an application. Takes what wakes that thread; it must not block.
   */
  public Turnstile turnstile(Runnable wake) {
    return new Turnstile(this, wake);
  }

  /** The snapshot in force. */
  public Snapshot snapshot() {
    return regime.snapshot;
  }

  /** Whether any message could be held back from a consumer now. */
  public boolean gatesConsumers() {
    return regime.gatesConsumers;
  }

  /** Whether any producer could be held back now, by a rate or because memory is short. */
  public boolean gatesProducers(Gauge memory) {
    return Intake.isNeeded(regime, memory);
  }

  /** Whether publications are of any interest. */
  public boolean watchesProducers() {
    Regime now = regime;
    return now.pacesProducers || now.snapshot.sorts || now.snapshot.needsProducers;
  }

  public Intake intake(Client producer) {
    return new Intake(this, producer);
  }

  /**
   * What orders one queue or subscription.
   *
   * @param own null if it takes messages from any number of destinations
   * @param keepsPriorities whether the provider orders it by JMSPriority
   */
  public Sorter sorter(@Nullable Address own, boolean keepsPriorities) {
    return new Sorter(this, own, keepsPriorities);
  }

  /** A part of the heap that overtaking may use. */
  public Room.Lease lease() {
    return room.lease();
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
      Client client,
      Operation operation,
      Source source,
      Window window,
      BooleanSupplier keepsUnusedTurn) {
    return new Flow(this, client, operation, source, window, keepsUnusedTurn);
  }

  /**
   * Microseconds by the name of each policy that has matched: end to end for handling, and
   * elsewhere the wait.
   */
  public Map<String, Histogram> times(Checkpoint checkpoint) {
    Map<String, Histogram> times = new TreeMap<>();
    regime.metersAt(checkpoint).forEach((name, meter) -> times.put(name, meter.histogram()));
    return times;
  }

  /**
   * Hands out the turns that are due; always from the same thread. A fault opens every gate.
   *
   * @return the nanoseconds until more is due, or {@link Long#MAX_VALUE}
   */
  public long step() {
    try {
      long now = nowNanos();
      return Math.min(alarms.step(now), scheduler.step(now));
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
