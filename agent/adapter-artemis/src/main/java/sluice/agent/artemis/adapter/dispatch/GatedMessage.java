package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.StoredArrival;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.drop.WatchedQueue;
import sluice.agent.artemis.adapter.order.OrderHooks;
import sluice.agent.artemis.adapter.order.QueuedMessage;
import sluice.agent.artemis.adapter.shape.OriginalMessage;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.DropController;
import sluice.spi.order.QueueScheduler;
import sluice.spi.shape.ShapeableMessage;

/**
 * The message that Artemis is about to dispatch to one consumer or bridge, as the gate sees it. One
 * instance is reused for all of that consumer's messages.
 */
final class GatedMessage extends MessageFields implements OutboundMessage {

  private final AddressResolver addresses;
  private final WireSize wire;
  private final MessageAges ages;
  private @Nullable MessageReference reference;
  private @Nullable ServerConsumerImpl consumer;
  private long wireBytes;

  private boolean inChunks;

  GatedMessage(WireSize wire, MessageAges ages, AddressResolver addresses) {
    this.addresses = addresses;
    this.ages = ages;
    this.wire = wire;
  }

  /**
   * Points this view at the next message.
   *
   * @param consumer null for a bridge or a chunk
   * @param inChunks whether the body will pass the gate piece by piece
   */
  void take(
      MessageReference reference,
      @Nullable ServerConsumerImpl consumer,
      long wireBytes,
      boolean inChunks) {
    this.inChunks = inChunks;
    lookAt(reference.getMessage(), reference.getDeliveryCount());
    this.reference = reference;
    this.consumer = consumer;
    this.wireBytes = wireBytes;
  }

  void clear() {
    lookAt(null, 0);
    reference = null;
    consumer = null;
  }

  @Override
  public long wireBytes() {
    return wireBytes;
  }

  @Override
  public int backlog() {
    Queue queue = requireNonNull(reference).getQueue();
    return (int) Math.min(Integer.MAX_VALUE, queue.getMessageCount() - queue.getDeliveringCount());
  }

  @Override
  public long waitedMicros() {
    return NANOSECONDS.toMicros(ages.nanosOf(message()));
  }

  /**
   * Gives a grouped message no automatic window if its queue has other consumers. A queue stops at
   * a message whose group's owner is full, so a small window would leave its other consumers idle.
   */
  @Override
  public int inFlight(boolean auto) {
    if (consumer == null
        || consumer.isBrowseOnly()
        || (auto && consumer.getQueue().getConsumerCount() > 1 && message().getGroupID() != null)) {
      return NO_WINDOW;
    }
    return consumer.getMessagesInTransit();
  }

  /** The broker itself acknowledges for STOMP's and MQTT's usual consumers. */
  @Override
  public int unacknowledged() {
    return wire == WireSize.STOMP || wire == WireSize.MQTT ? NO_WINDOW : inFlight(false);
  }

  @Override
  public long stamp() {
    return message().getMessageID();
  }

  @Override
  public long storedAgeNanos() {
    return StoredArrival.ageNanos(message());
  }

  @Override
  public @Nullable String publisher() {
    return QueuedMessage.publisherOf(message(), this);
  }

  @Override
  public @Nullable DropController dropController() {
    WatchedQueue watched =
        isBrowsed() ? null : WatchedQueue.of(requireNonNull(reference).getQueue());
    return watched == null ? null : watched.dropController;
  }

  @Override
  public QueueScheduler.@Nullable Entry<?> scheduled() {
    return OrderHooks.scheduled(requireNonNull(reference));
  }

  @Override
  public long chargedAtOnce(long bytes) {
    return inChunks ? wire.ofHeaders(message()) : bytes;
  }

  /** A cluster's messages are on their way to other consumers, who must get the original. */
  @Override
  public @Nullable ShapeableMessage shapeable() {
    return requireNonNull(reference).getQueue().isInternalQueue()
        ? null
        : new OriginalMessage(message(), ages, wire, consumer == null);
  }

  @Override
  public boolean isControl() {
    return addresses.isControl(message());
  }

  @Override
  public @Nullable Deliveries deliveries() {
    return SettlementHooks.deliveriesOf(requireNonNull(reference).getQueue());
  }

  private boolean isBrowsed() {
    return consumer != null && consumer.isBrowseOnly();
  }
}
