package sluice.agent.classic.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.WireSize;
import sluice.enforcement.Delivery;

/** The core's view of the message at a lane's gate. */
final class MessageInHand extends MessageFields implements Delivery {
  private final WireSize wire;
  private final @Nullable PacedQueue queue;
  private @Nullable AbstractSubscription consumer;

  MessageInHand(WireSize wire, @Nullable PacedQueue queue) {
    this.wire = wire;
    this.queue = queue;
  }

  void take(Message message, AbstractSubscription consumer) {
    lookAt(message);
    this.consumer = consumer;
  }

  void drop() {
    lookAt(null);
    consumer = null;
  }

  @Override
  public long wireBytes() {
    return wire.of(message());
  }

  @Override
  public int backlog() {
    AbstractSubscription subscription = requireNonNull(consumer);
    return (int)
        Math.min(
            subscription.countBeforeFull(),
            queue != null ? queue.backlog() : subscription.getPendingQueueSize());
  }

  @Override
  public long waitedMicros() {
    long arrived = message().getBrokerInTime();
    return arrived == 0 ? 0 : MILLISECONDS.toMicros(System.currentTimeMillis() - arrived);
  }

  /**
   * A pulling consumer asks for each message anyway, and a bridge acknowledges by its own rules.
   */
  @Override
  public int inFlight(boolean auto) {
    AbstractSubscription subscription = requireNonNull(consumer);
    boolean exempt =
        (subscription.getPrefetchSize() == 0 && pulls(subscription))
            || subscription.isBrowser()
            || subscription.getConsumerInfo().isNetworkSubscription()
            || wouldBeDiscarded(subscription);
    return exempt
        ? NO_WINDOW
        : Math.max(
            0,
            subscription.getDispatchedQueueSize()
                - (countsDeliveries(subscription) ? subscription.getPrefetchExtension().get() : 0));
  }

  /**
   * Whether the prefetch extension is the number of messages that the consumer took but has not
   * acknowledged. With prefetch 0 it is credit.
   */
  static boolean countsDeliveries(AbstractSubscription subscription) {
    return subscription.getPrefetchSize() != 0 && subscription.isUsePrefetchExtension();
  }

  /** An AMQP consumer has prefetch 0 too, but gives credit in advance. */
  private static boolean pulls(AbstractSubscription subscription) {
    Subscriber subscriber = Subscriber.find(subscription);
    return subscriber != null && subscriber.pulls;
  }

  /**
   * At its pending-message limit, the next arrival would push out a message that the consumer has
   * room for.
   */
  private static boolean wouldBeDiscarded(AbstractSubscription subscription) {
    int limit = Subscriber.pendingLimit(subscription);
    return limit > 0 && subscription.getPendingQueueSize() >= limit;
  }
}
