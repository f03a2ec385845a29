package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.concurrent.locks.ReentrantLock;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedList;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.spi.message.Client;
import sluice.spi.order.QueueScheduler;

/**
 * Hooks that sort a queue's messages in memory, from the moment that the policy ranks them
 * differently. The messages themselves are not changed.
 */
public final class OrderHooks {
  private enum Insertion {
    ARRIVES,
    TO_HEAD,
    IN_ORDER
  }

  private OrderHooks() {}

  /** For a subscription with one consumer, lets the policies that name that consumer apply. */
  public static void serve(Queue queue, Client consumer) {
    SortedQueue sorted = QueueTraits.isSubscription(queue) ? SortedQueue.of(queue) : null;
    if (sorted != null) {
      sorted.sorter.setOwner(queue.getConsumerCount() > 1 ? Client.UNKNOWN : consumer);
    }
  }

  /** Notes that a bridge takes from the queue, also one that was made at run time. */
  public static void bridged(Queue queue) {
    SortedQueue sorted = SortedQueue.of(queue);
    if (sorted != null) {
      sorted.isBridged = true;
    }
  }

  /** A bridge gives back a message that it has sent, and that the far broker has not confirmed. */
  public static void cancelUnconfirmed(
      Queue queue, MessageReference reference, long time, Object bridge) throws Exception {
    queue.cancel(reference, time);
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null && sorted.wasActive()) {
        sorted.isBridged = true;
        synchronized (queue) {
          sorted.unconfirmed.cameBack(reference);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /** The same before 2.18, where the call has one more parameter, which is always false here. */
  public static void cancelUnconfirmed(
      Queue queue, MessageReference reference, long time, boolean inOrder, Object bridge)
      throws Exception {
    cancelUnconfirmed(queue, reference, time, bridge);
  }

  /** Whether a bridge has sent the message before, so that no limit or pause should hold it now. */
  public static boolean isSentAgain(MessageReference reference) {
    SortedQueue sorted = SortedQueue.find(reference.getQueue());
    return sorted != null && sorted.unconfirmed.isSentAgain(reference);
  }

  public static void delivering(QueueImpl queue) {
    try {
      SortedQueue sorted = SortedQueue.of(queue);
      if (sorted != null && sorted.isActive(queue)) {
        sorted.placeEarlyOnes(queue);
        sorted.forgetUnrankedIfEmpty(queue);
        PageScan.runIfNeeded(queue, sorted, 0); // This thread may be the one that writes.
        sorted.paged.forgetIfNotPaging(queue.getPagingStore());
        PageReadAhead.runIfNeeded(queue, sorted);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /**
   * A consumer's place in the queue. The broker asks for a new one whenever the queue is sorted.
   */
  public static LinkedListIterator<MessageReference> toOffer(
      PriorityLinkedList<MessageReference> lists, QueueImpl queue) {
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null && sorted.wasActive()) {
        QueueSchedule schedule = sorted.schedule();
        LinkedListIterator<MessageReference> usual =
            schedule == null ? lists.iterator() : new ScheduledIterator(queue, sorted, schedule);
        return sorted.isBridged ? new UnconfirmedFirstIterator(queue, sorted, usual) : usual;
      }
    } catch (Throwable fault) {
      LOG.fault("scheduling a queue", fault);
    }
    return lists.iterator();
  }

  /** Null unless the queue is scheduled. */
  public static @Nullable QueueScheduler<?> schedulerOf(@Nullable Queue queue) {
    QueueSchedule schedule = scheduleOf(queue);
    return schedule == null ? null : schedule.scheduler;
  }

  /** The message's place in its queue's scheduler, if it has one. */
  public static QueueScheduler.@Nullable Entry<?> scheduled(MessageReference reference) {
    QueueSchedule schedule = scheduleOf(reference.getQueue());
    return schedule == null ? null : schedule.entryOf(reference.getMessageID());
  }

  private static @Nullable QueueSchedule scheduleOf(@Nullable Queue queue) {
    SortedQueue sorted = queue == null ? null : SortedQueue.find(queue);
    return sorted == null ? null : sorted.schedule();
  }

  /**
   * Refuses direct delivery in a sorted queue. A message that skipped the lists would have no place
   * to return to.
   */
  public static boolean locksForDirectDelivery(ReentrantLock lock, QueueImpl queue) {
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null && sorted.wasActive()) {
        return false;
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
      return false;
    }
    return lock.tryLock();
  }

  public static void addTail(
      PriorityLinkedList<Object> lists, Object reference, int priority, QueueImpl queue) {
    int level = levelOf(queue, (MessageReference) reference, priority, Insertion.ARRIVES);
    if (level >= 0) {
      lists.addTail(reference, level);
    }
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null) {
        sorted.placeEarlyOnes(queue);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  public static void addHead(
      PriorityLinkedList<Object> lists, Object reference, int priority, QueueImpl queue) {
    int level = levelOf(queue, (MessageReference) reference, priority, Insertion.TO_HEAD);
    if (level >= 0) {
      lists.addHead(reference, level);
    }
  }

  public static void addSorted(
      PriorityLinkedList<Object> lists, Object reference, int priority, QueueImpl queue) {
    int level = levelOf(queue, (MessageReference) reference, priority, Insertion.IN_ORDER);
    if (level >= 0) {
      lists.addSorted(reference, level);
    }
  }

  public static void removed(QueueImpl queue, MessageReference reference) {
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null && sorted.wasActive()) {
        PriorityLists.lookFromTheTop(queue);
        sorted.removed(reference);
      }
      SkippedGroups.removed(queue, reference);
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /** Every way out of a queue ends here: consumption, expiry, deletion and moves. */
  public static void acknowledged(
      QueueImpl queue, MessageReference reference, AckReason reason, boolean delivering) {
    acknowledged(queue, reference, reason);
  }

  /** The same before 2.24. */
  public static void acknowledged(QueueImpl queue, MessageReference reference, AckReason reason) {
    try {
      SortedQueue sorted = SortedQueue.find(reference.getQueue());
      if (sorted != null) {
        sorted.acknowledged(reference);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  /**
   * The priority list that the message belongs in; -1 if the caller must not add it, because it has
   * been placed or is kept for later.
   */
  private static int levelOf(
      QueueImpl queue, MessageReference reference, int priority, Insertion insertion) {
    try {
      SortedQueue sorted = SortedQueue.of(queue);
      if (sorted == null
          || !(insertion == Insertion.ARRIVES ? sorted.isActive(queue) : sorted.wasActive())) {
        return priority;
      }
      if (insertion == Insertion.ARRIVES) {
        return sorted.arrive(queue, reference);
      }
      return insertion == Insertion.TO_HEAD
          ? sorted.comeBack(queue, reference)
          : sorted.comeBackInOrder(queue, reference);
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null) {
        sorted.forgetPlaceOf(reference);
      }
      return reference instanceof LinkedListImpl.Node && PriorityLists.isWaiting(reference)
          ? -1
          : priority;
    }
  }
}
