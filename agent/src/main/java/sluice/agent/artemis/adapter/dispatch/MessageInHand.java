package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.enforcement.Delivery;

/** The core's view of the message at an outlet's gate. */
final class MessageInHand extends MessageFields implements Delivery {
  private @Nullable MessageReference reference;
  private @Nullable ServerConsumerImpl consumer;
  private long wireBytes;
  private long waitedNanos;

  /** Takes no consumer for a bridge or a chunk. */
  void take(
      MessageReference reference,
      @Nullable ServerConsumerImpl consumer,
      long wireBytes,
      long waitedNanos) {
    lookAt(reference.getMessage(), reference.getDeliveryCount());
    this.reference = reference;
    this.consumer = consumer;
    this.wireBytes = wireBytes;
    this.waitedNanos = waitedNanos;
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
    return NANOSECONDS.toMicros(waitedNanos);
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
}
