package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.function.Predicate;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.order.QueueScheduler;

/**
 * Connects a queue's dispatch to its sorting: reports messages that were sent or passed over, and
 * checks a producer's order for a bridge. Called under the queue's dispatch lock.
 */
public final class SortedDispatch {
  private SortedDispatch() {}

  /**
   * Notes that a consumer with room did not take a message, so it may need one that is not paged
   * in.
   */
  public static void passedOver(Queue queue) {
    PendingMessageCursor cursor = queue.getMessages();
    if (cursor instanceof SortedCursor) {
      ((SortedCursor) cursor).passedOver();
    }
  }

  /**
   * Whether the bridge must first take an earlier message of the same producer. {@code takes} tests
   * whether the bridge would take a message at all.
   */
  public static boolean followsOwnProducer(
      Queue queue, Subscription bridge, MessageReference node, Predicate<MessageReference> takes) {
    PendingMessageCursor cursor = queue.getMessages();
    if (!(cursor instanceof SortedCursor) || !node.isPersistent()) {
      return false;
    }
    SortedBuffer buffer = ((SortedCursor) cursor).buffer;
    SortedEntry entry = buffer.entryOf(node);
    if (entry == null) {
      return false;
    }
    ProducerOrder producers = requireNonNull(buffer.producers);
    boolean anyMode = Bridges.checksDuplicates(bridge);
    boolean follows = producers.followsOneInBacklog(entry, anyMode);
    entry.awaitsBacklog = follows;
    for (SortedEntry earlier = producers.before(entry);
        !follows && earlier != null;
        earlier = producers.before(earlier)) {
      MessageReference body = earlier.node;
      // One that an operator has moved back arrives again with its old sequence number.
      follows =
          (earlier.persistent || anyMode)
              && earlier.arrivalMillis <= entry.arrivalMillis
              && (earlier.waits || body == null || takes.test(body));
    }
    if (follows) {
      ProducerOrder.explain();
      waitsForAnother(queue, node);
    }
    return follows;
  }

  /**
   * Notes that a bridge passes over the message until another one has gone. False if the message is
   * not sorted.
   */
  public static boolean waitsForAnother(Queue queue, MessageReference node) {
    PendingMessageCursor cursor = queue.getMessages();
    SortedEntry entry =
        cursor instanceof SortedCursor ? ((SortedCursor) cursor).buffer.entryOf(node) : null;
    if (entry != null) {
      ((SortedCursor) cursor).passedOver();
      ((SortedCursor) cursor).wakeAfterNextRemoval();
    }
    return entry != null;
  }

  public static void dispatched(Queue queue, MessageReference node) {
    PendingMessageCursor cursor = queue.getMessages();
    SortedEntry entry =
        cursor instanceof SortedCursor ? ((SortedCursor) cursor).buffer.entryOf(node) : null;
    if (entry != null) {
      ((SortedCursor) cursor).buffer.gone(entry);
      ((SortedCursor) cursor).removedOne();
    }
  }

  /** Null unless the queue is scheduled. Any thread may ask. */
  public static @Nullable QueueScheduler<?> schedulerOf(Queue queue) {
    PendingMessageCursor cursor = queue.getMessages();
    return cursor instanceof SortedCursor
        ? ((SortedCursor) cursor).buffer.schedule.scheduler()
        : null;
  }

  /** The message's place in its queue's scheduler, if it has one. */
  public static QueueScheduler.@Nullable Entry<?> scheduled(Queue queue, MessageReference node) {
    PendingMessageCursor cursor = queue.getMessages();
    SortedEntry entry =
        cursor instanceof SortedCursor ? ((SortedCursor) cursor).buffer.entryOf(node) : null;
    return entry == null ? null : entry.scheduled;
  }

  /**
   * Lets a message wait again that was taken from its consumer. Any thread may call, under any
   * lock.
   *
   * @param afterwards run once it is back
   */
  public static void takeBack(Queue queue, MessageReference node, Runnable afterwards) {
    ((SortedCursor) queue.getMessages())
        .buffer.schedule.beforeNextPass(
            waiting -> {
              if (!node.isDropped()) {
                ReturnHooks.addInOrder(waiting, Collections.singletonList(node), false, queue);
              }
              afterwards.run();
            });
  }

  /** Counts the messages that are not yet dispatched, except any that are just being paged in. */
  public static int waiting(Queue queue) {
    return queue.getMessages().size()
        + ((PendingList) RequiredMembers.read(QueueOrderHooks.PAGE_AND_REDELIVERIES, queue)).size();
  }
}
