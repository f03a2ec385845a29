package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Ages;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.StoredArrival;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.drop.Watch;
import sluice.agent.artemis.adapter.order.Spot;
import sluice.agent.artemis.adapter.shape.Reshaping;
import sluice.agent.artemis.adapter.shape.Shaped;
import sluice.agent.runtime.Chains;
import sluice.agent.shape.Tailor;
import sluice.enforcement.Delivery;
import sluice.enforcement.Waitlist;
import sluice.policy.model.Policy;
import sluice.shaping.Chain;

/** The core's view of the message at an outlet's gate. */
final class MessageInHand extends MessageFields implements Delivery {

  final Tailor<Shaped> tailor = new Tailor<>(Reshaping.VERSIONS);
  private final WireSize wire;
  private final Ages ages;
  private @Nullable MessageReference reference;
  private @Nullable ServerConsumerImpl consumer;
  private long wireBytes;

  private boolean inChunks;

  MessageInHand(WireSize wire, Ages ages) {
    this.ages = ages;
    this.wire = wire;
  }

  /**
   * Takes no consumer for a bridge or a chunk, and whether the body will be asked for piece by
   * piece.
   */
  void take(
      MessageReference reference,
      @Nullable ServerConsumerImpl consumer,
      long wireBytes,
      boolean inChunks) {
    tailor.cancel();
    this.inChunks = inChunks;
    lookAt(reference.getMessage(), reference.getDeliveryCount());
    this.reference = reference;
    this.consumer = consumer;
    this.wireBytes = wireBytes;
  }

  void drop() {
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
   * A queue stops at a message whose group's owner is full, so a small window would leave its other
   * consumers idle.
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
    return Spot.publisherOf(message(), this);
  }

  @Override
  public @Nullable Waitlist waitlist() {
    Watch watch = isBrowsed() ? null : Watch.of(requireNonNull(reference).getQueue());
    return watch == null ? null : watch.line;
  }

  @Override
  public long chargedAtOnce(long bytes) {
    return inChunks && tailor.peek() == null ? wire.ofHeaders(message()) : bytes;
  }

  /** A cluster's messages are on their way to other consumers, who must get the original. */
  @Override
  public long shapedBytes(Policy policy, int version, int importance) {
    Message message = message();
    Queue queue = requireNonNull(reference).getQueue();
    Chain chain = Chains.of(policy, version);
    Reshaping.Packing packing = Reshaping.Packing.of(wire, consumer == null);
    if (isBrowsed()
        || queue.isInternalQueue()
        || !chain.appliesTo(field(Chain.MARK))
        || (!chain.rewrites() && packing == Reshaping.Packing.NONE)) {
      tailor.cancel();
      return wireBytes;
    }
    Object key = Reshaping.keyOf(ages, message, packing);
    if (!tailor.order(
        key, policy, chain, importance, () -> new Reshaping(message, chain, packing))) {
      return BEING_SHAPED;
    }
    Shaped made = tailor.peek();
    return made == null ? wireBytes : made.wireBytes(wire);
  }

  @Override
  public void whenShaped(Runnable action) {
    tailor.whenReady(action);
  }

  private boolean isBrowsed() {
    return consumer != null && consumer.isBrowseOnly();
  }
}
