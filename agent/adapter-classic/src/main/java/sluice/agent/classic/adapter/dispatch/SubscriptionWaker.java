package sluice.agent.classic.adapter.dispatch;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.function.LongSupplier;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.order.ScheduledSubscriptions;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.order.QueueScheduler;

/**
 * Restarts dispatch for a subscription that keeps its waiting messages in a cursor of its own.
 *
 * <p>A durable subscription has a cursor for each topic. One dispatch reads from one of them until
 * it is refused, and the next starts one cursor further on.
 */
final class SubscriptionWaker {
  /**
   * The most dispatches in one wake, since each costs a look at every cursor. The rotation carries
   * on at the next wake.
   */
  private static final int MAX_ROTATIONS = 16;

  final DispatchTrigger trigger = BrokerInternals.dispatchTrigger(this::dispatch);

  final LongSupplier undelivered = this::pending;
  private final WeakReference<AbstractSubscription> subscription;
  private volatile @Nullable Thread waking;

  SubscriptionWaker(AbstractSubscription subscription) {
    this.subscription = new WeakReference<>(subscription);
  }

  /**
   * Arranges a wake after a refusal, so that one held topic does not keep the subscription's others
   * waiting.
   */
  void offerOtherTopics(AbstractSubscription consumer) {
    if (rotations(consumer) > 1 && !Thread.currentThread().equals(waking)) {
      trigger.wake();
    }
  }

  /**
   * Whether a reservation that a wake did not use is kept. A pulling consumer may be between two
   * pulls when it is granted, and a durable one at another cursor.
   */
  boolean keepsUnusedReservation() {
    AbstractSubscription consumer = subscription.get();
    if (consumer instanceof DurableTopicSubscription) {
      return ((DurableTopicSubscription) consumer).isActive();
    }
    return consumer != null && consumer.getPrefetchSize() == 0 && consumer.isFull();
  }

  /** Null unless the subscription is scheduled. */
  @Nullable QueueScheduler<?> scheduler() {
    return ScheduledSubscriptions.schedulerOf(subscription.get());
  }

  private long pending() {
    AbstractSubscription consumer = subscription.get();
    return consumer == null || consumer.isBrowser() ? 0 : consumer.getPendingQueueSize();
  }

  /**
   * Runs the broker's dispatch. Harmless for a closed consumer: its cursor is empty, or its
   * subscription inactive.
   */
  private boolean dispatch() throws IOException {
    AbstractSubscription consumer = subscription.get();
    if (consumer instanceof TopicSubscription) {
      BrokerInternals.dispatchMatched((TopicSubscription) consumer);
    } else if (consumer != null) {
      waking = Thread.currentThread();
      try {
        for (int left = rotations(consumer); left > 0; left--) {
          ((PrefetchSubscription) consumer).dispatchPending();
        }
      } finally {
        waking = null;
      }
    }
    return false;
  }

  private static int rotations(AbstractSubscription consumer) {
    int topics =
        consumer instanceof DurableTopicSubscription ? consumer.getDestinations().size() : 1;
    return topics > 1 ? Math.min(topics + 1, MAX_ROTATIONS) : 1;
  }
}
