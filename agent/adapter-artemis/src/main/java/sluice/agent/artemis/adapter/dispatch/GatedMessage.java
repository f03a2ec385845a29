package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.StoredArrival;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.drop.WatchedQueue;
import sluice.agent.artemis.adapter.order.QueuedMessage;
import sluice.agent.artemis.adapter.shape.MessageShaper;
import sluice.agent.artemis.adapter.shape.ShapedMessage;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.agent.shape.ShapedVersionRequest;
import sluice.enforcement.DropController;
import sluice.enforcement.OutboundMessage;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;

/**
 * The message that Artemis is about to dispatch to one consumer or bridge, as the gate sees it. One
 * instance is reused for all of that consumer's messages.
 */
final class GatedMessage extends MessageFields implements OutboundMessage {

  final ShapedVersionRequest<ShapedMessage> versionRequest =
      new ShapedVersionRequest<>(MessageShaper.VERSIONS);
  private final WireSize wire;
  private final MessageAges ages;
  private @Nullable MessageReference reference;
  private @Nullable ServerConsumerImpl consumer;
  private long wireBytes;

  private boolean inChunks;

  GatedMessage(WireSize wire, MessageAges ages) {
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
    versionRequest.cancel();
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
  public long chargedAtOnce(long bytes) {
    return inChunks && versionRequest.peek() == null ? wire.ofHeaders(message()) : bytes;
  }

  /** A cluster's messages are on their way to other consumers, who must get the original. */
  @Override
  public long shapedBytes(Policy policy, int version, int importance) {
    Message message = message();
    Queue queue = requireNonNull(reference).getQueue();
    ShaperChain chain = ShaperChainBuilder.of(policy, version);
    MessageShaper.Compression compression = MessageShaper.Compression.of(wire, consumer == null);
    if (isBrowsed()
        || queue.isInternalQueue()
        || !chain.appliesTo(field(ShaperChain.MARK))
        || (!chain.rewrites() && compression == MessageShaper.Compression.NONE)) {
      versionRequest.cancel();
      return wireBytes;
    }
    Object key = MessageShaper.keyOf(ages, message, compression);
    if (!versionRequest.request(
        key, policy, chain, importance, () -> new MessageShaper(message, chain, compression))) {
      return BEING_SHAPED;
    }
    ShapedMessage made = versionRequest.peek();
    return made == null ? wireBytes : made.wireBytes(wire);
  }

  @Override
  public void whenShaped(Runnable action) {
    versionRequest.whenReady(action);
  }

  private boolean isBrowsed() {
    return consumer != null && consumer.isBrowseOnly();
  }
}
