package sluice.enforcement;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.cap.Roll;
import sluice.enforcement.demand.Demands;
import sluice.enforcement.feedback.Bottleneck;
import sluice.enforcement.feedback.Stir;
import sluice.enforcement.feedback.Target;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.order.Room;
import sluice.enforcement.permit.Permits;
import sluice.enforcement.schedule.Alarms;
import sluice.enforcement.schedule.Backoff;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Slice;
import sluice.enforcement.trial.Trial;
import sluice.enforcement.window.Window;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Scheduling;
import sluice.policy.model.Snapshot;

/** What an adapter and the policy loader see of enforcement. It has no thread of its own. */
public final class Enforcer {
  /** The share of the heap that overtaking may use. */
  private static final int HEAP_PER_ROOM = 8;

  volatile Scheduler scheduler;
  final Alarms alarms;
  public final Permits permits;

  /** Monotonic nanoseconds. */
  public final LongSupplier clock;

  final Faults faults;

  /** Kept up only while the policy asks for it. */
  public final Demands demands = new Demands();

  public final Ledger ledger = new Ledger();
  public final Roll roll;
  public final Stir stir = new Stir();
  final Trial trial;
  private final Consumer<Throwable> onTrialFault;
  private final Set<Hold.Source> gates = Collections.newSetFromMap(new WeakHashMap<>());
  private final Set<Waitlist> waitlists = Collections.newSetFromMap(new WeakHashMap<>());
  private final Room room = new Room(Runtime.getRuntime().maxMemory() / HEAP_PER_ROOM);
  private String node;

  private final Executor wakeThreads;

  private final Regime open;
  private volatile Regime regime;
  private volatile Snapshot latest = Snapshot.OFF;
  private volatile Snapshot intended = Snapshot.OFF;
  private volatile boolean intendsShaping;
  private final Backoff backoff = new Backoff();
  private volatile boolean failed;
  private boolean disabled;
  private boolean running;
  private volatile Scheduling scheduling = Scheduling.DEFAULT;
  private double[] boosts = Scheduling.noBoosts();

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
    this.permits = new Permits(clock, alarms, stir);
    this.roll = new Roll(ledger, clock);
    this.trial = new Trial(clock, signal);
    this.onTrialFault = fault -> faults.report("observing", fault);
    this.open = new Regime(Snapshot.OFF, node, this, null, false);
    this.regime = open;
  }

  /**
   * Puts a snapshot in force, in one step. After a fault in the scheduler, that waits until the
   * scheduler has been restarted.
   */
  public synchronized void apply(Snapshot snapshot) {
    intended = snapshot;
    intendsShaping = snapshot.policies.stream().anyMatch(policy -> policy.shape != null);
    if (!failed) {
      enforce(disabled ? Snapshot.OFF : snapshot);
    }
  }

  /** The snapshot last given to {@link #apply}, also while a fault keeps every gate open. */
  public Snapshot intended() {
    return intended;
  }

  /**
   * Lets everything pass until the JVM ends, whatever is applied later. For a broker that lacks
   * some of its hooks.
   */
  public synchronized void disable() {
    disabled = true;
    apply(intended);
    alarms.bringForward();
  }

  private void enforce(Snapshot snapshot) {
    boolean onlyTrial = snapshot.differsOnlyInTrialFrom(latest);
    latest = snapshot;
    if (onlyTrial) {
      // Nothing that waits may notice.
      trial.adopt(snapshot.whole());
      regime.tryOut(snapshot, this);
    } else {
      Regime next = new Regime(snapshot, node, this, regime, running);
      weigh(snapshot);
      scheduler.adopt(snapshot);
      if (snapshot.trial != null || regime.trial != null) {
        trial.adopt(snapshot.whole());
      }
      if (snapshot != Snapshot.OFF) {
        ledger.retain(
            snapshot.whole().policies.stream()
                .map(policy -> policy.name)
                .collect(Collectors.toSet()));
      }
      regime = next;
      permits.adopt(snapshot);
      roll.adopt(snapshot, node);
      if (next.watchesLines) {
        synchronized (waitlists) {
          waitlists.forEach(Waitlist::prompt);
        }
      }
    }
  }

  /** Takes a factor for the weight of each importance. They last until the next call. */
  public synchronized void boost(double[] factors) {
    boosts = factors.clone();
    weigh(regime.snapshot);
  }

  /**
   * The pipes whose rates are to be found. One that a reload leaves alone stays the same object.
   */
  public Collection<Bottleneck> bottlenecks() {
    return Collections.unmodifiableCollection(regime.bottlenecks.values());
  }

  /** This JVM's part of each budget that it is a member of, by the name of the pipe. */
  public Map<String, Slice> slices() {
    return Collections.unmodifiableMap(regime.slices);
  }

  /** The targets of enforced policies. One that a reload leaves alone stays the same object. */
  public Set<Target> targets() {
    return new LinkedHashSet<>(regime.targets.values());
  }

  /**
   * The bytes a second, stated or found, of a link, or for an empty name of the whole process. NaN
   * if there is no figure.
   */
  public double dispatchRate(String link) {
    return regime.dispatchRate(link);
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

  /** Whether an application's send could be held back, changed or observed now. */
  public boolean gatesSends() {
    return regime.gatesSends || (intendsShaping && regime.snapshot == Snapshot.OFF);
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

  /** Whether a fault in the scheduler keeps every gate open now. */
  public boolean hasFailed() {
    return failed;
  }

  /** The snapshot in force. */
  public Snapshot snapshot() {
    return regime.snapshot;
  }

  /** The conditions that hold, also those that only observed policies name. */
  public Set<String> holding() {
    return latest.holding;
  }

  /** Whether what passes the gates is counted. */
  public boolean measures() {
    return regime.measures;
  }

  /** Whether a broker's publications are counted too. */
  public boolean countsPublications() {
    return regime.countsPublications;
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
    return now.countsPublications || now.snapshot.sorts || now.snapshot.needsProducers;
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
   * @param supply how many messages are ready in the line. Flows of one line give the same object,
   *     and any thread may ask it.
   */
  public Flow flow(
      Client client,
      Operation operation,
      Source source,
      Window window,
      BooleanSupplier keepsUnusedTurn,
      LongSupplier supply) {
    return new Flow(this, client, operation, source, window, keepsUnusedTurn, supply);
  }

  /** All that waits now. It asks the provider, which may block on a lock of its own. */
  public List<Hold> holds() {
    List<Hold.Source> all;
    synchronized (gates) {
      all = new ArrayList<>(gates);
    }
    return all.stream()
        .map(Hold.Source::look)
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  /**
   * Hands out the turns that are due. One thread calls, or another in its place after {@link
   * #giveUp}. A fault opens every gate for a while.
   *
   * @return the nanoseconds until more is due, or {@link Long#MAX_VALUE}
   */
  public long step() {
    Scheduler own = scheduler;
    try {
      long now = nowNanos();
      long sleepNanos = Math.min(alarms.step(now), own.step(now));
      if (own != scheduler) {
        return 0; // This step hung, and another thread has taken over.
      }
      return Math.min(sleepNanos, failed ? restartWhenDue(now) : trial.step(now, onTrialFault));
    } catch (RuntimeException | Error fault) {
      if (own == scheduler) {
        giveUp(fault);
      }
      return 0;
    }
  }

  /**
   * Opens every gate, until a later step restarts the scheduler. Any thread may call, also while a
   * step hangs.
   */
  public void giveUp(Throwable cause) {
    long pauseNanos = backoff.fail(nowNanos());
    failed = true;
    // First what needs no lock, since the step that hangs may hold one.
    regime = open;
    scheduler.abort();
    trial.abort();
    alarms.bringForward();
    faults.schedulerFailed(cause, pauseNanos);
    synchronized (this) {
      // Again, since a restart may have been under way.
      failed = true;
      enforce(Snapshot.OFF);
      regime = open;
      scheduler.abort();
    }
  }

  /** The policy comes back with full buckets, and its drop rules spare what waits already. */
  private long restartWhenDue(long nowNanos) {
    long left = backoff.nanosLeft(nowNanos);
    if (left == 0) {
      synchronized (this) {
        // A step that hung can get here beside the one that took its place.
        if (!failed || backoff.nanosLeft(nowNanos()) > 0) {
          return 0;
        }
        scheduler.abort();
        scheduler = scheduler.replace();
        regime = open;
        latest = Snapshot.OFF;
        failed = false;
        apply(intended);
      }
      faults.schedulerRestarted();
    }
    return left;
  }

  void list(Hold.Source gate) {
    synchronized (gates) {
      gates.add(gate);
    }
  }

  void unlist(Hold.Source gate) {
    synchronized (gates) {
      gates.remove(gate);
    }
  }

  /** The file's, with the boosts. */
  Scheduling scheduling() {
    return scheduling;
  }

  private void weigh(Snapshot snapshot) {
    scheduling = snapshot.scheduling.times(boosts);
    scheduler.weigh(scheduling);
    permits.weigh(scheduling);
  }

  Regime regime() {
    return regime;
  }

  long nowNanos() {
    return clock.getAsLong();
  }
}
