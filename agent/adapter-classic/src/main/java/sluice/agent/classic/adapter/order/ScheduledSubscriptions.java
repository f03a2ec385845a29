package sluice.agent.classic.adapter.order;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;

/** Connects the dispatch of a topic subscription to its scheduler, if it has one. */
public final class ScheduledSubscriptions {
  private ScheduledSubscriptions() {}

  /** Whether a scheduler chooses the next message of a subscription with that cursor. */
  public static boolean isScheduled(PendingMessageCursor cursor) {
    return cursor instanceof SortedCursor && ((SortedCursor) cursor).isScheduled();
  }

  /** As the cursor's own {@code next}, if it {@link #isScheduled}. Null if all must wait. */
  public static @Nullable MessageReference next(PendingMessageCursor cursor) {
    return ((SortedCursor) cursor).nextScheduled();
  }

  /** Null unless the subscription is scheduled. Any thread may ask. */
  public static @Nullable QueueScheduler<?> schedulerOf(
      @Nullable AbstractSubscription subscription) {
    SortedCursor cursor = sortedCursorOf(subscription);
    return cursor == null ? null : cursor.buffer.schedule.scheduler();
  }

  /** The scheduler's entry for the message that {@link #next} has just given, if any. */
  public static QueueScheduler.@Nullable Entry<?> offered(AbstractSubscription subscription) {
    SortedCursor cursor = sortedCursorOf(subscription);
    return cursor == null ? null : cursor.currentScheduled();
  }

  private static @Nullable SortedCursor sortedCursorOf(
      @Nullable AbstractSubscription subscription) {
    PendingMessageCursor cursor =
        subscription instanceof TopicSubscription
                || subscription instanceof DurableTopicSubscription
            ? SubscriptionOrderHooks.cursorOf(subscription)
            : null;
    return cursor instanceof SortedCursor ? (SortedCursor) cursor : null;
  }
}
