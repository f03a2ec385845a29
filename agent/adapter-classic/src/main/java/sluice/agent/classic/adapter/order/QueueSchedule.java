package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.QueueDispatchPendingList;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/**
 * Keeps the waiting messages of a sorted queue or subscription in the core's {@link
 * QueueScheduler}, while the policy asks for one. Those are the messages in the sorted buffer, and
 * for a queue also those on its page and those given back by consumers. Only the scheduler's lock
 * is taken after its own.
 */
final class QueueSchedule {
  /** After a fault the queue goes by rank alone for this long. */
  private static final long RECOVERY_MILLIS = 1000;

  /** The entries that a dispatch has chosen, but that are not paged in. */
  final Set<SortedEntry> wanted = ConcurrentHashMap.newKeySet();

  /** Whether a dispatch has found nothing more that could go, and none has sent anything since. */
  volatile boolean ranDry;

  /** When the broker's lists were last searched for messages that the scheduler lacks. */
  long auditedNanos = System.nanoTime();

  private final QueueTraits traits;
  private final Collection<SortedEntry> entries;
  private final Runnable wake;
  private final DispatchTrigger trigger;

  /** Counts down, since a subscription gives its messages back last first. */
  private final AtomicLong returns = new AtomicLong(Long.MAX_VALUE);

  private final AtomicBoolean wakeIsDue = new AtomicBoolean();
  private final AtomicBoolean auditIsDue = new AtomicBoolean();

  /**
   * The actions that put back the messages that were taken from consumers, under the dispatch lock.
   */
  private final Queue<Consumer<QueueDispatchPendingList>> returnActions =
      new ConcurrentLinkedQueue<>();

  private volatile @Nullable QueueScheduler<SortedEntry> scheduler;
  private QueueScheduler.@Nullable Selection<SortedEntry> selection;
  private volatile boolean active;
  private volatile boolean needsRestart;

  /**
   * Starts inactive.
   *
   * @param entries a live view of all entries that can be in the scheduler
   * @param wake makes the queue dispatch on its own thread
   * @param dispatcher makes it dispatch on the calling thread
   */
  QueueSchedule(
      QueueTraits traits,
      Collection<SortedEntry> entries,
      Runnable wake,
      DispatchTrigger.Dispatcher dispatcher) {
    this.traits = traits;
    this.entries = entries;
    this.wake = wake;
    this.trigger = BrokerInternals.dispatchTrigger(dispatcher);
  }

  boolean isActive() {
    return active;
  }

  boolean needsRestart() {
    return needsRestart;
  }

  /** Null unless it is active. */
  @Nullable QueueScheduler<SortedEntry> scheduler() {
    return active ? scheduler : null;
  }

  /** The selection for a new dispatch pass, under the broker's lock for dispatching. */
  QueueScheduler.Selection<SortedEntry> newPass() {
    selection = selection != null ? selection : requireNonNull(scheduler).newSelection();
    selection.reset();
    return selection;
  }

  /** Makes the scheduler if that order needs one, before any sort key is worked out for it. */
  void prepareFor(SortOrder order) {
    if (order.isScheduled() && scheduler == null) {
      scheduler = RUNTIME.newScheduler(traits.sorter, trigger);
    }
  }

  /** Empties the scheduler. If that order needs it, all waiting messages must be added next. */
  synchronized void startOver(SortOrder order) {
    if (scheduler != null) {
      List<QueueScheduler.Entry<SortedEntry>> all = new ArrayList<>();
      for (SortedEntry entry : entries) {
        Optional.ofNullable(entry.scheduled).ifPresent(all::add);
        entry.scheduled = null;
      }
      scheduler.startOver(all);
    }
    wanted.clear();
    needsRestart = false;
    active = order.isScheduled();
  }

  /** Adds a waiting message, unless the scheduler has it. */
  synchronized void add(SortedEntry entry, SortKey sortKey) {
    if (!active || entry.scheduled != null) {
      return;
    }
    try {
      long ageNanos = entry.ageNanos();
      // A subscription keeps the order in which it sent them, which its store may depend on.
      long stamp =
          traits.isQueue
              ? MessageFields.stampOf(entry.arrivalMillis, entry.id.getBrokerSequenceId())
              : entry.returnedAs;
      boolean cameBack = traits.isQueue ? entry.failures >= 0 : entry.rank.isFirst();
      entry.missedSinceNanos = SortedEntry.NOT_MISSED;
      entry.scheduled =
          !cameBack
              ? requireNonNull(scheduler).add(sortKey, entry, ageNanos)
              : requireNonNull(scheduler)
                  .addReturned(sortKey, entry, ageNanos, stamp, entry.failures);
    } catch (RuntimeException | Error fault) {
      fail(fault);
    }
  }

  /** Adds a message that has been with a consumer, or out of the broker's lists. */
  void addReturned(SortedEntry entry, MessageReference node) {
    entry.failures = traits.failuresOf(node);
    entry.returnedAs = returns.decrementAndGet();
    if (active) {
      add(entry, traits.sortKeyOf(node));
    }
  }

  void remove(SortedEntry entry) {
    if (scheduler == null) {
      return;
    }
    synchronized (this) {
      QueueScheduler.Entry<SortedEntry> scheduled = entry.scheduled;
      entry.scheduled = null;
      if (scheduled != null) {
        requireNonNull(scheduler).remove(scheduled);
      }
    }
  }

  synchronized void moveUp(@Nullable SortedEntry newer, @Nullable SortedEntry replaced) {
    QueueScheduler.Entry<SortedEntry> moving = newer == null ? null : newer.scheduled;
    QueueScheduler.Entry<SortedEntry> ahead = replaced == null ? null : replaced.scheduled;
    if (moving != null && ahead != null) {
      requireNonNull(scheduler).moveUp(moving, ahead);
    }
  }

  /** The entries to page in now: those that were chosen, and up to {@code room} likely ones. */
  List<SortedEntry> toPageIn(int room) {
    wanted.removeIf(entry -> !entry.waits);
    List<SortedEntry> due = new ArrayList<>(wanted);
    if (room > 0) {
      int chosen = due.size();
      for (SortedEntry entry : requireNonNull(scheduler).upcoming(room)) {
        if (entry.waits && !due.subList(0, chosen).contains(entry)) {
          due.add(entry);
        }
      }
    }
    return due;
  }

  /** Has the next dispatch pass begin with that action. Any thread may call, under any lock. */
  void beforeNextPass(Consumer<QueueDispatchPendingList> action) {
    returnActions.add(action);
    wake.run();
  }

  void beginPass(QueueDispatchPendingList waiting) {
    for (Consumer<QueueDispatchPendingList> action; (action = returnActions.poll()) != null; ) {
      action.accept(waiting);
    }
  }

  void wake() {
    wake.run();
  }

  /** Has the queue dispatch again in a moment. Calls until then add nothing. */
  void wakeSoon() {
    wakeAfter(100, wakeIsDue);
  }

  /** The same, once the next audit is due. */
  void auditLater() {
    wakeAfter(1000, auditIsDue);
  }

  private void wakeAfter(long millis, AtomicBoolean isDue) {
    if (isDue.compareAndSet(false, true)) {
      AGENT.after(
          millis,
          () -> {
            isDue.set(false);
            wake.run();
          });
    }
  }

  void fail(Throwable fault) {
    active = false;
    wakeSoon();
    AGENT.after(
        RECOVERY_MILLIS,
        () -> {
          needsRestart = true;
          wake.run();
        });
    LOG.fault("scheduling a queue", fault);
  }
}
