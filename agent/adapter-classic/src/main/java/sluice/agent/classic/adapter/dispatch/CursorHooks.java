package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.order.ScheduledSubscriptions;

/**
 * Hooks that hold messages back from consumers with a cursor of their own: topic and durable
 * subscribers, and browsers. A refused message stays in that cursor. Called under the
 * subscription's pending lock.
 */
public final class CursorHooks {
  private CursorHooks() {}

  /**
   * Whether a new topic message may skip the cursor. The broker asks only that the cursor is empty;
   * the gate must admit the message as well, and no scheduler may have to see it first.
   */
  public static boolean isEmptyAndAdmits(
      PendingMessageCursor cursor, TopicSubscription subscription, MessageReference node) {
    return cursor.isEmpty()
        && ((!goesToScheduler(cursor, subscription) && admits(subscription, node))
            || goesForWantOfRoom(cursor, subscription, node));
  }

  /**
   * Skips the broker's retry for a subscriber that is held. The broker tries again whenever its
   * memory use falls, and looking at a held message on disk makes that rise and fall, which would
   * go on without end.
   */
  public static void dispatchUnlessHeld(
      DurableTopicSubscription subscription, DurableTopicSubscription self) throws IOException {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (gated != null && (gated.isHeld() || gated.waitsForRoom())) {
        return;
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a subscription", fault);
    }
    subscription.dispatchPending();
  }

  /**
   * The cursor's next message, or null, which ends the broker's loop before it removes anything.
   */
  public static @Nullable MessageReference nextIfAdmitted(
      PendingMessageCursor cursor, AbstractSubscription subscription) {
    if (awaitsExpiry(subscription)) {
      return null;
    }
    MessageReference node =
        isScheduled(cursor) ? nextScheduled(cursor, subscription) : cursor.next();
    boolean admittedByQueue =
        subscription instanceof QueueSubscription && !subscription.isBrowser();
    if (node == null
        || node == QueueMessageReference.NULL_MESSAGE
        || admittedByQueue
        || admits(subscription, node)) {
      return node;
    }
    node.decrementReferenceCount(); // The one that next() took.
    return null;
  }

  /**
   * Whether a new message must join the empty cursor. With a pending-message limit of 0, which an
   * operator can set at any time, the broker would discard it instead.
   */
  private static boolean goesToScheduler(
      PendingMessageCursor cursor, TopicSubscription subscription) {
    boolean joins = isScheduled(cursor) && subscription.getMaximumPendingMessages() != 0;
    if (joins) {
      subscription.setSlowConsumer(
          false); // The broker clears the mark only when it skips the cursor.
    }
    return joins;
  }

  private static boolean awaitsExpiry(AbstractSubscription subscription) {
    try {
      if (!WildcardExpiryHooks.awaitsExpiry(subscription)) {
        return false;
      }
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (gated != null) {
        gated.refusedSincePull = true;
      }
      return true;
    } catch (Throwable fault) {
      LOG.fault("expiring a message", fault);
      return false;
    }
  }

  private static boolean isScheduled(PendingMessageCursor cursor) {
    try {
      return ScheduledSubscriptions.isScheduled(cursor);
    } catch (Throwable fault) {
      LOG.fault("scheduling a subscription", fault);
      return false;
    }
  }

  /** After a fault it gives the first message by rank, whose gate still enforces the limits. */
  private static @Nullable MessageReference nextScheduled(
      PendingMessageCursor cursor, AbstractSubscription subscription) {
    try {
      MessageReference node = ScheduledSubscriptions.next(cursor);
      GatedConsumer gated = node == null ? GatedConsumer.toAsk(subscription) : null;
      if (gated != null) {
        gated.heldByScheduler(subscription);
      }
      return node;
    } catch (Throwable fault) {
      LOG.fault("scheduling a subscription", fault);
      return cursor.next();
    }
  }

  /**
   * Lets a refused message go, and charges it, if the cursor is full. The producer would otherwise
   * wait for memory that only the sending of this very message can free.
   */
  private static boolean goesForWantOfRoom(
      PendingMessageCursor cursor, TopicSubscription subscription, MessageReference node) {
    if (!cursor.isFull()) {
      return false;
    }
    try {
      GatedConsumer gated = GatedConsumer.toAsk(subscription);
      if (gated != null) {
        gated.charge(subscription, node);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a subscription", fault);
    }
    return true;
  }

  private static boolean admits(AbstractSubscription subscription, MessageReference node) {
    try {
      GatedConsumer gated = GatedConsumer.toAsk(subscription);
      return gated == null
          || BrokerInternals.awaitsPreparedTransaction(subscription, node)
          || gated.admits(subscription, node);
    } catch (Throwable fault) {
      LOG.fault("pacing a subscription", fault);
      return true;
    }
  }
}
