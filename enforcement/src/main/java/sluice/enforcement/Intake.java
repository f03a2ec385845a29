package sluice.enforcement;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.enforcement.schedule.Petitioner.FLOOD_BACKLOG;
import static sluice.enforcement.schedule.Petitioner.PROMPT_NANOS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.Tab;
import sluice.enforcement.meter.Timing;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Turn;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Policy;

/**
 * One producer's gate. The provider takes each message first, so none is ever in Sluice's hands;
 * the producer then owes for it, and the adapter holds the producer back until the debt is paid.
 * Its lock is taken before those of a turn only.
 *
 * <p>A debt waits for two things: for the provider's memory to fall below the mark for its
 * importance, and for a turn.
 */
public final class Intake {
  /** Importance 0 is slowed from here, and each level above it two points later. */
  private static final int LOWEST_MARK_PERCENT = 80;

  /** What is held for memory still trickles, since the memory may be the producer's own to free. */
  private static final long TRICKLE_FILLS_MEMORY_IN_NANOS = HOURS.toNanos(3);

  private static final long SHORTEST_TRICKLE_NANOS = MILLISECONDS.toNanos(100);
  private static final long LONGEST_TRICKLE_NANOS = SECONDS.toNanos(10);
  private static final long GAUGE_PERIOD_NANOS = MILLISECONDS.toNanos(20);

  /** For a producer that cannot be held. Past this many, its messages are charged at once. */
  private static final int MAX_DEBTS = 4096;

  private final Enforcer enforcer;
  private final Routers routers;
  private final Source source;
  private final Petitioner petitioner;
  private final Deque<Debt> debts = new ArrayDeque<>();
  private final List<Runnable> whenPaid = new ArrayList<>();
  private volatile boolean owes;
  private volatile boolean gaugeAlarmSet;
  private long freedNanos;
  private Hold.@Nullable Source lookout;

  Intake(Enforcer enforcer, Client client) {
    this.enforcer = enforcer;
    this.routers = new Routers(client, Checkpoint.INGRESS, Operation.PUBLISH, null);
    this.source = enforcer.source(this::pay);
    this.petitioner = new Petitioner(enforcer.scheduler, this::wake);
    this.freedNanos = enforcer.nowNanos() - 2 * PROMPT_NANOS;
  }

  /** Whether {@link #charge} could make any producer wait. Takes no lock. */
  static boolean isNeeded(Regime regime, Gauge memory) {
    return regime.pacesProducers
        || (regime.snapshot.sorts && memory.percentFull() >= LOWEST_MARK_PERCENT);
  }

  /** The code of what the message carries to its dispatch, for the provider to store with it. */
  public synchronized int carriedCode(Address address, MessageView message) {
    return routers.of(enforcer.regime(), address).choose(message).carriedCode;
  }

  /** Counts a message that need not be charged. */
  public synchronized void count(Address address, Publication message) {
    Router router = routers.of(enforcer.regime(), address);
    if (!router.exempt) {
      router.choose(message).passed(message, message.wireBytes(), Tab.UNTIMED);
    }
  }

  /** Whether the producer may go straight on. If not, {@link #whenPaid} tells when it may. */
  public synchronized boolean charge(Address address, Publication message, Gauge memory) {
    Regime regime = enforcer.regime();
    Router router = routers.of(regime, address);
    if (router.exempt) {
      return true;
    }
    Choice choice = router.choose(message);
    long now = enforcer.nowNanos();
    long bytes = message.wireBytes();
    int mark =
        choice.importance < regime.highestPublished && !message.continuesTransaction()
            ? LOWEST_MARK_PERCENT + 2 * choice.importance
            : Integer.MAX_VALUE;
    boolean free =
        debts.isEmpty() && memory.percentFull() < mark && takeTurn(choice.route, bytes, now);
    Choice counted =
        regime.countsPublications ? choice.passed(message, bytes, free ? 0 : Tab.UNTIMED) : choice;
    if (free) {
      return true;
    }
    if (lookout == null) {
      lookout = this::look;
      enforcer.list(lookout);
    }
    if (debts.size() >= MAX_DEBTS) {
      choice.route.charge(bytes, now);
      return false;
    }
    double trickleNanos =
        (double) TRICKLE_FILLS_MEMORY_IN_NANOS * bytes / Math.max(1, memory.limitBytes());
    debts.add(
        new Debt(
            choice,
            counted,
            now,
            bytes,
            memory,
            mark,
            Math.max(
                SHORTEST_TRICKLE_NANOS, Math.min(LONGEST_TRICKLE_NANOS, (long) trickleNanos))));
    owes = true;
    if (debts.size() == 1 && !petitioner.isWaiting()) {
      source.wake();
    }
    return false;
  }

  /** A policy that matches the address, and whose limit does not apply between brokers. */
  public synchronized @Nullable Policy waivedLimit(Address address) {
    return routers.of(enforcer.regime(), address).waivedLimit;
  }

  /** Whether the producer has run further ahead than any grant of credit would let it. */
  public synchronized boolean isFarAhead() {
    return debts.size() >= MAX_DEBTS;
  }

  /** Any thread may ask. */
  public boolean owes() {
    return owes;
  }

  /**
   * Runs the action once nothing is owed: on one of Sluice's threads, or at once on this one.
   * Actions keep their order.
   */
  public void whenPaid(Runnable action) {
    synchronized (this) {
      if (owes) {
        whenPaid.add(action);
        return;
      }
    }
    action.run();
  }

  private synchronized @Nullable Hold look() {
    Debt debt = debts.peek();
    return debt == null
        ? null
        : new Hold(
            debt.choice.router,
            debt.choice,
            debts.size(),
            this,
            enforcer.nowNanos() - debt.madeNanos,
            debt.waiting
                ? "the broker's memory, which is short"
                : debt.choice.obstacle(petitioner));
  }

  private boolean takeTurn(Route route, long bytes, long nowNanos) {
    int backlog = nowNanos - freedNanos < PROMPT_NANOS ? FLOOD_BACKLOG : Math.max(1, debts.size());
    return route.isFree()
        || petitioner.take(route, bytes, backlog, Integer::intValue, enforcer.clock);
  }

  /** What is left of a turn is kept for a moment, for the producer's next messages. */
  private void wake(Turn due) {
    source.wake(
        () -> {
          if (due.hasSpare()) {
            enforcer.alarms.set(enforcer.nowNanos() + PROMPT_NANOS, due::end);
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
          paid.counted.time(Timing.SENDING, enforcer.nowNanos() - paid.madeNanos);
        }
      } catch (RuntimeException | Error fault) {
        debts.clear();
        enforcer.faults.report("a producer's gate", fault);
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
        enforcer.faults.report("releasing a producer", fault);
      }
    }
    return false;
  }

  private boolean isPaid(Debt debt) {
    if (debt.choice.router.regime != enforcer.regime()) {
      petitioner.withdraw();
      return true; // Its route is of a policy that no longer holds.
    }
    long now = enforcer.nowNanos();
    if (debt.waitsForMemory(now)) {
      if (!gaugeAlarmSet) {
        gaugeAlarmSet = true;
        enforcer.alarms.set(
            now + GAUGE_PERIOD_NANOS,
            () -> {
              gaugeAlarmSet = false;
              source.wake();
            });
      }
      return false;
    }
    return takeTurn(debt.choice.route, debt.bytes, now);
  }

  private static final class Debt {
    final Choice choice;
    final Choice counted;
    final long madeNanos;
    final long bytes;
    private final Gauge memory;
    private final long trickleNanos;
    private int mark;
    private boolean waiting;
    private long sinceNanos;

    Debt(
        Choice choice,
        Choice counted,
        long madeNanos,
        long bytes,
        Gauge memory,
        int mark,
        long trickleNanos) {
      this.choice = choice;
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
