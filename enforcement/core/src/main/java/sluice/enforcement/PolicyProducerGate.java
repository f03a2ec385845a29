package sluice.enforcement;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.enforcement.schedule.Waiter.FLOOD_BACKLOG;
import static sluice.enforcement.schedule.Waiter.PROMPT_NANOS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.GateCounters;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.Reservation;
import sluice.enforcement.schedule.Waiter;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Keeps one producer's debts, and pays them as the policy allows.
 *
 * <p>A debt waits for two things: for the provider's memory to fall below the threshold for its
 * importance, and for a reservation.
 *
 * <p>Only a reservation's locks are taken after this object's.
 */
public final class PolicyProducerGate implements ProducerGate {
  /** Importance 0 is slowed from here, and each level above it two points later. */
  private static final int LOWEST_MARK_PERCENT = 80;

  /**
   * A producer that is held for memory still sends slowly, since only it may be able to free that
   * memory. That trickle would fill the memory in about this time.
   */
  private static final long TRICKLE_FILLS_MEMORY_IN_NANOS = HOURS.toNanos(3);

  private static final long SHORTEST_TRICKLE_NANOS = MILLISECONDS.toNanos(100);
  private static final long LONGEST_TRICKLE_NANOS = SECONDS.toNanos(10);
  private static final long GAUGE_PERIOD_NANOS = MILLISECONDS.toNanos(20);

  /** For a producer that cannot be held. Past this many, its messages are charged at once. */
  private static final int MAX_DEBTS = 4096;

  private final Enforcer enforcer;
  private final ClassifierCache classifiers;
  private final DispatchTrigger trigger;
  private final Waiter waiter;
  private final Deque<Debt> debts = new ArrayDeque<>();
  private final List<Runnable> whenPaid = new ArrayList<>();
  private volatile boolean owes;
  private volatile boolean gaugeTimerSet;
  private long freedNanos;
  private WaitStatus.@Nullable Source statusSource;

  public PolicyProducerGate(Enforcer enforcer, Client client) {
    this.enforcer = enforcer;
    this.classifiers =
        new ClassifierCache(client, EnforcementPoint.INGRESS, Operation.PUBLISH, null);
    this.trigger = new SerialDispatchTrigger(enforcer, this::pay);
    this.waiter = new Waiter(enforcer.scheduler, this::wake);
    this.freedNanos = enforcer.nowNanos() - 2 * PROMPT_NANOS;
  }

  /** Whether {@link #offer} has anything to do. Takes no lock. */
  public static boolean wantsOffers(Enforcer enforcer, MemoryGauge memory) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    return activePolicy.countsPublications
        || couldHold(activePolicy, memory)
        || enforcer.watch.isOn();
  }

  @Override
  public boolean offer(Address address, InboundMessage message, MemoryGauge memory) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    enforcer.watch.arrived(classifiers.client, address, message);
    // Slowing a peer broker for its least important messages would hold up all its others.
    MemoryGauge gauge = classifiers.client.peer ? MemoryGauge.UNLIMITED : memory;
    if (couldHold(activePolicy, gauge) && message.canHoldProducer()) {
      return charge(address, message, gauge);
    }
    if (activePolicy.countsPublications) {
      count(address, message);
    }
    return true;
  }

  private static boolean couldHold(ActivePolicy activePolicy, MemoryGauge memory) {
    return activePolicy.pacesProducers
        || (activePolicy.snapshot.sorts && memory.percentFull() >= LOWEST_MARK_PERCENT);
  }

  /**
   * The encoded importance that the message keeps from publication to dispatch, for the provider to
   * store with it.
   */
  synchronized int carriedCode(Address address, MessageView message) {
    return classifiers.of(enforcer.activePolicy(), address).classify(message).carriedCode;
  }

  /** Whether the producer is another broker, by proof or because the policy file names it. */
  synchronized boolean isPeer(Address address) {
    Classifier classifier = classifiers.of(enforcer.activePolicy(), address);
    classifier.reportBrokerLink();
    return classifier.isPeer();
  }

  /** Counts a message that need not be charged. */
  private synchronized void count(Address address, InboundMessage message) {
    Classifier classifier = classifiers.of(enforcer.activePolicy(), address);
    if (!classifier.exempt) {
      classifier.classify(message).passed(message, message.wireBytes(), GateCounters.UNTIMED);
    }
  }

  /** Whether the producer may go straight on. If not, {@link #whenPaid} tells when it may. */
  synchronized boolean charge(Address address, InboundMessage message, MemoryGauge memory) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    Classifier classifier = classifiers.of(activePolicy, address);
    if (classifier.exempt) {
      return true;
    }
    classifier.reportBrokerLink();
    TrafficClass trafficClass = classifier.classify(message);
    long now = enforcer.nowNanos();
    long bytes = message.wireBytes();
    int mark =
        trafficClass.importance < activePolicy.highestPublished && !message.continuesTransaction()
            ? LOWEST_MARK_PERCENT + 2 * trafficClass.importance
            : Integer.MAX_VALUE;
    boolean free =
        debts.isEmpty() && memory.percentFull() < mark && acquire(trafficClass.chain, bytes, now);
    TrafficClass counted =
        activePolicy.countsPublications
            ? trafficClass.passed(message, bytes, free ? 0 : GateCounters.UNTIMED)
            : trafficClass;
    if (free) {
      return true;
    }
    if (statusSource == null) {
      statusSource = this::waitStatus;
      enforcer.gates.add(statusSource);
    }
    if (debts.size() >= MAX_DEBTS) {
      trafficClass.chain.charge(bytes, now);
      return false;
    }
    double trickleNanos =
        (double) TRICKLE_FILLS_MEMORY_IN_NANOS * bytes / Math.max(1, memory.limitBytes());
    debts.add(
        new Debt(
            trafficClass,
            counted,
            now,
            bytes,
            memory,
            mark,
            Math.max(
                SHORTEST_TRICKLE_NANOS, Math.min(LONGEST_TRICKLE_NANOS, (long) trickleNanos))));
    owes = true;
    if (debts.size() == 1 && !waiter.isWaiting()) {
      trigger.wake();
    }
    return false;
  }

  @Override
  public synchronized boolean isFarAhead() {
    return debts.size() >= MAX_DEBTS;
  }

  @Override
  public boolean owes() {
    return owes;
  }

  @Override
  public void whenPaid(Runnable action) {
    synchronized (this) {
      if (owes) {
        whenPaid.add(action);
        return;
      }
    }
    action.run();
  }

  private synchronized @Nullable WaitStatus waitStatus() {
    Debt debt = debts.peek();
    return debt == null
        ? null
        : new WaitStatus(
            debt.trafficClass.classifier,
            debt.trafficClass,
            debts.size(),
            this,
            enforcer.nowNanos() - debt.madeNanos,
            debt.waiting
                ? "the broker's memory, which is short"
                : debt.trafficClass.obstacle(waiter.obstacle()));
  }

  private boolean acquire(LimiterChain chain, long bytes, long nowNanos) {
    int backlog = nowNanos - freedNanos < PROMPT_NANOS ? FLOOD_BACKLOG : Math.max(1, debts.size());
    return chain.isFree() || waiter.take(chain, bytes, backlog, Integer::intValue, enforcer.clock);
  }

  /**
   * Pays debts after a grant. What is left of the reservation is kept for a moment, for the
   * producer's next messages.
   */
  private void wake(Reservation due) {
    trigger.wake(
        () -> {
          if (due.hasSpare()) {
            enforcer.timers.set(enforcer.nowNanos() + PROMPT_NANOS, due::end);
          } else {
            due.end();
          }
        });
  }

  private boolean pay() {
    List<Runnable> due;
    synchronized (this) {
      try {
        while (!debts.isEmpty() && isPaid(debts.element())) {
          Debt paid = debts.remove();
          paid.counted.time(TimerKind.SENDING, enforcer.nowNanos() - paid.madeNanos);
        }
      } catch (RuntimeException | Error fault) {
        debts.clear();
        enforcer.faults.fault("pacing a producer", fault);
      }
      if (!debts.isEmpty()) {
        return false;
      }
      owes = false;
      freedNanos = enforcer.nowNanos();
      due = new ArrayList<>(whenPaid);
      whenPaid.clear();
    }
    for (Runnable action : due) {
      try {
        action.run();
      } catch (RuntimeException | Error fault) {
        enforcer.faults.fault("releasing a producer", fault);
      }
    }
    return false;
  }

  private boolean isPaid(Debt debt) {
    if (debt.trafficClass.classifier.activePolicy != enforcer.activePolicy()) {
      waiter.withdraw();
      return true; // Its limiters belong to a policy that is no longer in force.
    }
    long now = enforcer.nowNanos();
    if (debt.waitsForMemory(now)) {
      if (!gaugeTimerSet) {
        gaugeTimerSet = true;
        enforcer.timers.set(
            now + GAUGE_PERIOD_NANOS,
            () -> {
              gaugeTimerSet = false;
              trigger.wake();
            });
      }
      return false;
    }
    return acquire(debt.trafficClass.chain, debt.bytes, now);
  }

  private static final class Debt {
    final TrafficClass trafficClass;
    final TrafficClass counted;
    final long madeNanos;
    final long bytes;
    private final MemoryGauge memory;
    private final long trickleNanos;
    private int mark;
    private boolean waiting;
    private long sinceNanos;

    Debt(
        TrafficClass trafficClass,
        TrafficClass counted,
        long madeNanos,
        long bytes,
        MemoryGauge memory,
        int mark,
        long trickleNanos) {
      this.trafficClass = trafficClass;
      this.counted = counted;
      this.madeNanos = madeNanos;
      this.bytes = bytes;
      this.memory = memory;
      this.mark = mark;
      this.trickleNanos = trickleNanos;
    }

    boolean waitsForMemory(long nowNanos) {
      sinceNanos = waiting ? sinceNanos : nowNanos;
      waiting = memory.percentFull() >= mark && nowNanos - sinceNanos < trickleNanos;
      mark = waiting ? mark : Integer.MAX_VALUE;
      return waiting;
    }
  }
}
