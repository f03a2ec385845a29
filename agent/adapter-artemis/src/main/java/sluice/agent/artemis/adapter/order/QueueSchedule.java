package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortKey;

/**
 * Keeps a queue's messages in the core's {@link QueueScheduler}, while the policy asks for one.
 * They all stay in one of the broker's lists, where its console, browsers and expiry see them.
 * Guarded by the monitor of its {@link SortedQueue}.
 *
 * <p>A message for whose entry there is no memory is <em>unscheduled</em>: it waits in that list
 * without one, and later messages of its sub-queue and group follow it. These get their entries in
 * order of arrival.
 */
final class QueueSchedule {
  /** The one of the broker's lists that holds the messages. */
  static final int LEVEL = 0;

  /** So many unscheduled messages get an entry even without memory, so that they keep moving. */
  private static final int ASSURED_ENTRIES = 32;

  /** Bounds the work of one turn of the broker's delivery loop. */
  private static final int MOST_AT_ONCE = 1024;

  final QueueScheduler<Handle> scheduler;
  private final Function<MessageReference, SortKey> sortKeys;
  private final MessageAges ages;
  private final Map<Long, QueueScheduler.Entry<Handle>> entries = new ConcurrentHashMap<>();
  private final BacklogIndex unscheduled;

  /** The oldest unscheduled message. If it is not known, the list is searched from its head. */
  private WeakReference<MessageReference> firstUnscheduled = new WeakReference<>(null);

  private int assured;

  /** Weak, since a message refers to its queue, which is the weak key of all this. */
  static final class Handle extends WeakReference<MessageReference> {
    final long id;
    private final boolean isAssured;

    private Handle(MessageReference reference, boolean isAssured) {
      super(reference);
      this.id = reference.getMessageID();
      this.isAssured = isAssured;
    }
  }

  QueueSchedule(
      QueueImpl queue,
      QueueSorter sorter,
      MemoryLease lease,
      Function<MessageReference, SortKey> sortKeys) {
    WeakReference<QueueImpl> owner = new WeakReference<>(queue);
    this.scheduler = RUNTIME.newScheduler(sorter, RUNTIME.newTrigger(() -> deliver(owner.get())));
    this.sortKeys = sortKeys;
    this.ages = MessageAges.of(BrokerInternals.serverOf(queue).getStorageManager());
    this.unscheduled = sorter.newBacklogIndex(lease);
  }

  /** Any thread may ask. */
  QueueScheduler.@Nullable Entry<Handle> entryOf(long messageId) {
    return entries.get(messageId);
  }

  /**
   * Notes a message that is about to join the tail of the list.
   *
   * @param overtookPages whether the memory for it was set aside when it did that
   */
  void arrive(QueueImpl queue, MessageReference reference, SortKey sortKey, boolean overtookPages) {
    boolean isFirst = PriorityLists.of(queue).size() <= entries.size();
    if (isFirst) {
      unscheduled.emptied();
    }
    if (reference.getDeliveryCount() > 0) {
      comeBack(reference);
    } else if ((isFirst || unscheduled.mayBypass(sortKey))
        && (overtookPages || scheduler.hasRoomFor(sortKey))) {
      add(reference, sortKey, false);
    } else {
      unscheduled.added(sortKey, reference.getMessageID());
      firstUnscheduled = isFirst ? new WeakReference<>(reference) : firstUnscheduled;
    }
  }

  /** Notes a message that has been with a consumer, or whose scheduled time has come. */
  void comeBack(MessageReference reference) {
    remove(reference.getMessageID());
    entries.put(
        reference.getMessageID(),
        scheduler.addReturned(
            sortKeys.apply(reference),
            new Handle(reference, false),
            ages.nanosOf(reference.getMessage()),
            reference.getMessageID(),
            reference.getDeliveryCount()));
  }

  void remove(long messageId) {
    QueueScheduler.Entry<Handle> entry = entries.remove(messageId);
    if (entry != null) {
      assured -= requireNonNull(entry.message()).isAssured ? 1 : 0;
      scheduler.remove(entry);
    }
  }

  void moveUp(MessageReference newer, MessageReference replaced) {
    QueueScheduler.Entry<Handle> moving = entries.get(newer.getMessageID());
    QueueScheduler.Entry<Handle> ahead = entries.get(replaced.getMessageID());
    if (moving != null && ahead != null) {
      scheduler.moveUp(moving, ahead);
    }
  }

  void startOver() {
    scheduler.startOver(new ArrayList<>(entries.values()));
    entries.clear();
    unscheduled.emptied();
    firstUnscheduled.clear();
    assured = 0;
  }

  /**
   * Gives entries to unscheduled messages, as far as there is memory.
   *
   * @param forSelector whether a consumer has passed over all others. It then gets one more in any
   *     case, as it would from the stock broker.
   * @return how many; or -1 if the queue has messages outside that list, and must be sorted again
   */
  int scheduleMore(QueueImpl queue, boolean forSelector) {
    int added = 0;
    while (added < MOST_AT_ONCE && PriorityLists.of(queue).size() > entries.size()) {
      MessageReference next = firstUnscheduled.get();
      if (next == null
          || !PriorityLists.isWaiting(next)
          || entries.containsKey(next.getMessageID())) {
        next = unscheduledAfter(queue, null);
        firstUnscheduled = new WeakReference<>(next);
      }
      if (next == null) {
        return -1;
      }
      SortKey sortKey = sortKeys.apply(next);
      boolean isAssured = assured < ASSURED_ENTRIES || (forSelector && added == 0);
      if (!isAssured && !scheduler.hasRoomFor(sortKey)) {
        break;
      }
      add(next, sortKey, isAssured);
      unscheduled.removed(sortKey, next.getMessageID());
      firstUnscheduled = new WeakReference<>(unscheduledAfter(queue, next));
      added++;
    }
    return added;
  }

  private @Nullable MessageReference unscheduledAfter(
      QueueImpl queue, @Nullable MessageReference before) {
    MessageReference next = PriorityLists.after(queue, before, LEVEL);
    while (next != null && entries.containsKey(next.getMessageID())) {
      next = PriorityLists.after(queue, next, LEVEL);
    }
    return next;
  }

  private void add(MessageReference reference, SortKey sortKey, boolean isAssured) {
    remove(reference.getMessageID());
    entries.put(
        reference.getMessageID(),
        scheduler.add(
            sortKey, new Handle(reference, isAssured), ages.nanosOf(reference.getMessage())));
    assured += isAssured ? 1 : 0;
  }

  /** Makes the broker deliver, and waits for that, so that an unused reservation is known. */
  private static boolean deliver(@Nullable QueueImpl queue) throws InterruptedException {
    if (queue != null) {
      CountDownLatch delivered = new CountDownLatch(1);
      try {
        queue.deliverAsync();
        queue.getExecutor().execute(delivered::countDown);
      } catch (RejectedExecutionException brokerStopping) {
        return false;
      }
      delivered.await(1, SECONDS);
    }
    return false;
  }
}
