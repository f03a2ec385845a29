package sluice.enforcement;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import sluice.enforcement.cap.SubscriberRegistry;
import sluice.enforcement.demand.DemandRegistry;
import sluice.enforcement.feedback.BottleneckMeter;
import sluice.enforcement.feedback.LatencyTarget;
import sluice.enforcement.feedback.TrafficSignal;
import sluice.enforcement.memory.MemoryBudget;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.permit.HandlerScheduler;
import sluice.enforcement.schedule.RestartBackoff;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.TimerQueue;
import sluice.enforcement.shadow.ShadowScheduler;
import sluice.enforcement.share.BudgetShare;
import sluice.enforcement.share.RemoteQueues;
import sluice.enforcement.window.BatchingQueues;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SchedulingSettings;
import sluice.spi.PolicyFeatures;

/**
 * Puts a policy in force, and runs the scheduler that enforces it. After a fault in the scheduler
 * it opens every gate for a while. It has no thread of its own.
 */
public final class Enforcer {

  volatile Scheduler scheduler;
  final TimerQueue timers;
  public final HandlerScheduler handlerScheduler;

  /** Monotonic nanoseconds. */
  public final LongSupplier clock;

  final EnforcementLog faults;

  /** Kept up only while the policy asks for it. */
  public final DemandRegistry demands = new DemandRegistry();

  public final MetricsRegistry metrics = new MetricsRegistry();
  public final SubscriberRegistry subscribers;
  public final TrafficSignal trafficSignal = new TrafficSignal();
  private volatile Runnable fleetListener = () -> {};

  /** Tells the fleet's thread that something waits for what the fleet divides. */
  final Runnable fleetSignal = () -> fleetListener.run();

  public final RemoteQueues remoteQueues =
      new RemoteQueues(fleetSignal, queue -> activePolicy().windowedQueues.contains(queue));
  final ShadowScheduler shadowScheduler;
  private final Consumer<Throwable> onShadowFault;
  public final GateRegistry gates = new GateRegistry();
  public final SettlementTracker settlements = new SettlementTracker(this);
  public final TrafficWatch watch;
  public final MemoryBudget memory = MemoryBudget.ofHeap();
  final BatchingQueues batchingQueues = new BatchingQueues();
  final Executor wakeThreads;
  private volatile String node;

  final InJvmConnections inJvmConnections = new InJvmConnections();
  private final ActivePolicy open;
  private volatile ActivePolicy activePolicy;
  private volatile PolicySnapshot latest = PolicySnapshot.OFF;
  private volatile PolicySnapshot intended = PolicySnapshot.OFF;

  private final RestartBackoff backoff = new RestartBackoff();
  private volatile boolean failed;
  private boolean disabled;
  private boolean running;
  private volatile SchedulingSettings scheduling = SchedulingSettings.DEFAULT;
  private double[] boosts = SchedulingSettings.noBoosts();

  /**
   * Starts with everything passing.
   *
   * @param node the agent's name
   * @param clock monotonic nanoseconds
   * @param signal asks for a call of {@link #step}; must not block
   */
  public Enforcer(
      String node,
      LongSupplier clock,
      Runnable signal,
      Executor wakeThreads,
      EnforcementLog faults) {
    this.node = node;
    this.clock = clock;
    this.wakeThreads = wakeThreads;
    this.faults = faults;
    this.watch = new TrafficWatch(faults);
    this.scheduler = new Scheduler(signal);
    this.timers = new TimerQueue(signal);
    this.handlerScheduler = new HandlerScheduler(clock, timers, trafficSignal);
    this.subscribers = new SubscriberRegistry(metrics, clock);
    this.shadowScheduler = new ShadowScheduler(clock, signal);
    this.onShadowFault = fault -> faults.fault("observing", fault);
    this.open = new ActivePolicy(PolicySnapshot.OFF, node, this, null, false);
    this.activePolicy = open;
  }

  /**
   * Puts a snapshot in force, in one step. After a fault in the scheduler, that waits until the
   * scheduler has been restarted.
   */
  public synchronized void apply(PolicySnapshot snapshot) {
    intended = snapshot;

    if (!failed) {
      enforce(disabled ? PolicySnapshot.OFF : snapshot);
    }
  }

  /** The snapshot last given to {@link #apply}, also while a fault keeps every gate open. */
  public PolicySnapshot intended() {
    return intended;
  }

  /**
   * Lets everything pass until the JVM ends, whatever is applied later. For a broker that lacks
   * some of its hooks.
   */
  public synchronized void disable() {
    disabled = true;
    apply(intended);
    timers.bringForward();
  }

  private void enforce(PolicySnapshot snapshot) {
    boolean onlyObserved = snapshot.differsOnlyInObservedFrom(latest);
    latest = snapshot;
    if (onlyObserved) {
      // Nothing that waits may notice.
      shadowScheduler.adopt(snapshot.withObserved());
      activePolicy.updateShadowPolicy(snapshot, this);
    } else {
      ActivePolicy next = new ActivePolicy(snapshot, node, this, activePolicy, running);
      weigh(snapshot);
      scheduler.adopt(snapshot);
      if (snapshot.ifEnforced != null || activePolicy.shadowPolicy != null) {
        shadowScheduler.adopt(snapshot.withObserved());
      }
      if (snapshot != PolicySnapshot.OFF) {
        metrics.retain(
            snapshot.withObserved().policies.stream()
                .map(policy -> policy.name)
                .collect(Collectors.toSet()));
      }
      activePolicy = next;
      handlerScheduler.adopt(snapshot);
      subscribers.adopt(snapshot, node);
      if (next.watchesQueues) {
        gates.requestScans();
      }
    }
  }

  /** Multiplies the weight of each importance by a factor, until the next call. */
  public synchronized void boost(double[] factors) {
    boosts = factors.clone();
    weigh(activePolicy.snapshot);
  }

  /**
   * The meters of the links and capacities with an {@code auto} rate. One that a reload leaves
   * alone stays the same object.
   */
  public Collection<BottleneckMeter> bottlenecks() {
    return Collections.unmodifiableCollection(activePolicy.bottlenecks.values());
  }

  /** This JVM's share of each budget that it is a member of, by the budget's id. */
  public Map<String, BudgetShare> budgetShares() {
    return Collections.unmodifiableMap(activePolicy.shares);
  }

  /** Sets what runs when something waits for what a fleet divides. It must not block. */
  public void onFleetDemand(Runnable listener) {
    fleetListener = listener;
  }

  /** The targets of enforced policies. One that a reload leaves alone stays the same object. */
  public Set<LatencyTarget> targets() {
    return new LinkedHashSet<>(activePolicy.targets.values());
  }

  /**
   * The bytes a second, stated or found, of a link, or for an empty name of the whole process. NaN
   * if there is no figure.
   */
  public double dispatchRate(String link) {
    return activePolicy.dispatchRate(link);
  }

  /** Start-up is over: a drop rule that comes from now on spares what waits already. */
  public synchronized void noteRunning() {
    running = true;
  }

  /** The agent's name. */
  public String node() {
    return node;
  }

  /** Changes the agent's name, from the next snapshot on. */
  public synchronized void nameNode(String name) {
    node = name;
  }

  /** Lets everything pass, and wakes all that waits, also for a window or for memory. */
  public void releaseAll() {
    apply(PolicySnapshot.OFF);
    timers.bringForward();
  }

  /** Whether a fault in the scheduler keeps every gate open now. */
  public boolean hasFailed() {
    return failed;
  }

  /** The snapshot in force. */
  public PolicySnapshot snapshot() {
    return activePolicy.snapshot;
  }

  /** The conditions that hold, also those that only observed policies name. */
  public Set<String> holding() {
    return latest.holding;
  }

  /** What the policy in force asks for. */
  public PolicyFeatures features() {
    return activePolicy;
  }

  /**
   * Runs the timers and grants the reservations that are due. One thread calls, or another in its
   * place after {@link #giveUp}. A fault opens every gate for a while.
   *
   * @return the nanoseconds until more is due, or {@link Long#MAX_VALUE}
   */
  public long step() {
    Scheduler own = scheduler;
    try {
      long now = nowNanos();
      long sleepNanos = Math.min(timers.step(now), own.step(now));
      if (own != scheduler) {
        return 0; // This step hung, and another thread has taken over.
      }
      return Math.min(
          sleepNanos, failed ? restartWhenDue(now) : shadowScheduler.step(now, onShadowFault));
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
    activePolicy = open;
    scheduler.abort();
    shadowScheduler.abort();
    timers.bringForward();
    faults.schedulerFailed(cause, pauseNanos);
    synchronized (this) {
      // Again, since a restart may have been under way.
      failed = true;
      enforce(PolicySnapshot.OFF);
      activePolicy = open;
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
        activePolicy = open;
        latest = PolicySnapshot.OFF;
        failed = false;
        apply(intended);
      }
      faults.schedulerRestarted();
    }
    return left;
  }

  /** The file's scheduling settings, with the boosts applied to its weights. */
  SchedulingSettings scheduling() {
    return scheduling;
  }

  private void weigh(PolicySnapshot snapshot) {
    scheduling = snapshot.scheduling.times(boosts);
    scheduler.weigh(scheduling);
    handlerScheduler.weigh(scheduling);
  }

  ActivePolicy activePolicy() {
    return activePolicy;
  }

  long nowNanos() {
    return clock.getAsLong();
  }
}
