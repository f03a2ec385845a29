package sluice.agent.classic.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.apache.activemq.broker.Connection;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.drop.WatchedQueue;
import sluice.agent.classic.adapter.order.QueuedMessage;
import sluice.agent.classic.adapter.order.ScheduledSubscriptions;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.agent.classic.adapter.shape.OriginalMessage;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.DropController;
import sluice.spi.order.QueueScheduler;
import sluice.spi.shape.ShapeableMessage;

/**
 * Presents the message that is about to be dispatched, and the state of its consumer, to the
 * consumer's gate. It is reused for each message.
 */
final class GatedMessage extends MessageFields implements OutboundMessage {
  private final GatedConsumer owner;
  private final WireSize wire;
  private final @Nullable PacedQueue queue;
  private @Nullable AbstractSubscription consumer;
  private @Nullable MessageLocation where;
  private @Nullable Destination region;

  GatedMessage(WireSize wire, @Nullable PacedQueue queue, GatedConsumer owner) {
    this.owner = owner;
    this.wire = wire;
    this.queue = queue;
  }

  void take(
      Message message, AbstractSubscription consumer, MessageLocation where, Destination region) {
    this.where = where;
    this.region = region;
    lookAt(message);
    this.consumer = consumer;
  }

  void drop() {
    lookAt(null);
    consumer = null;
    region = null;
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
            queue != null ? queue.backlog(Integer.MAX_VALUE) : subscription.getPendingQueueSize());
  }

  @Override
  public long waitedMicros() {
    return MILLISECONDS.toMicros(ageMillis());
  }

  @Override
  public long storedAgeNanos() {
    return MILLISECONDS.toNanos(ageMillis());
  }

  @Override
  public long stamp() {
    return stampOf(message());
  }

  @Override
  public @Nullable String publisher() {
    return QueuedMessage.producerKeyOf(message());
  }

  @Override
  public boolean isClogged() {
    Connection connection = requireNonNull(consumer).getContext().getConnection();
    return connection != null && connection.getDispatchQueueSize() > 0;
  }

  @Override
  public @Nullable DropController dropController() {
    AbstractSubscription subscription = requireNonNull(consumer);
    WatchedQueue watched =
        subscription.isBrowser()
            ? null
            : queue != null
                ? WatchedQueue.of((Queue) requireNonNull(region))
                : WatchedQueue.of(subscription);
    return watched == null ? null : watched.dropController;
  }

  @Override
  public QueueScheduler.@Nullable Entry<?> scheduled() {
    return queue == null
        ? ScheduledSubscriptions.offered(requireNonNull(consumer))
        : SortedDispatch.scheduled((Queue) requireNonNull(region), message());
  }

  @Override
  public ShapeableMessage shapeable() {
    return new OriginalMessage(message(), requireNonNull(where).address, wire);
  }

  @Override
  public boolean isControl() {
    return requireNonNull(where).isControl(message());
  }

  @Override
  public Deliveries deliveries() {
    return owner.openDeliveries();
  }

  @Override
  public Object id() {
    return message().getMessageId();
  }

  /**
   * The messages that count toward the window. Some consumers have no window: one that pulls asks
   * for each message anyway, and a bridge acknowledges by its own rules.
   */
  @Override
  public int inFlight(boolean auto) {
    AbstractSubscription subscription = requireNonNull(consumer);
    boolean exempt =
        (subscription.getPrefetchSize() == 0 && owner.pulls)
            || subscription.isBrowser()
            || ClientIdentities.isBridge(subscription.getContext(), subscription.getConsumerInfo())
            || wouldBeDiscarded(subscription);
    return exempt
        ? NO_WINDOW
        : Math.max(
            0,
            subscription.getDispatchedQueueSize()
                - (countsDeliveries(subscription) ? subscription.getPrefetchExtension().get() : 0));
  }

  /**
   * Known only for OpenWire and AMQP, since the broker itself acknowledges for STOMP's and MQTT's
   * usual consumers.
   */
  @Override
  public int unacknowledged() {
    return wire == WireSize.OPENWIRE || wire == WireSize.AMQP ? inFlight(false) : NO_WINDOW;
  }

  /**
   * Whether the prefetch extension is the number of messages that the consumer took but has not
   * acknowledged. With prefetch 0 it is credit.
   */
  static boolean countsDeliveries(AbstractSubscription subscription) {
    return subscription.getPrefetchSize() != 0 && subscription.isUsePrefetchExtension();
  }

  /**
   * Whether the subscriber is at its pending-message limit, where the next arrival would push out a
   * message that the consumer has room for.
   */
  private static boolean wouldBeDiscarded(AbstractSubscription subscription) {
    int limit = GatedConsumer.pendingLimit(subscription);
    return limit > 0 && subscription.getPendingQueueSize() >= limit;
  }
}
