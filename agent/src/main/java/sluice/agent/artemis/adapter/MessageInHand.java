package sluice.agent.artemis.adapter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Delivery;
import sluice.policy.match.Client;

/** The core's view of the message at an outlet's gate. Reused, so that asking allocates nothing. */
final class MessageInHand implements Delivery {
  private @Nullable MessageReference reference;
  private long wireBytes;
  private long waitedNanos;

  void take(MessageReference reference, long wireBytes, long waitedNanos) {
    this.reference = reference;
    this.wireBytes = wireBytes;
    this.waitedNanos = waitedNanos;
  }

  void drop() {
    reference = null;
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

  @Override
  public long bodyBytes() {
    return WireSize.bodyOf(message());
  }

  @Override
  public int priority() {
    return message().getPriority();
  }

  @Override
  public boolean persistent() {
    return message().isDurable();
  }

  @Override
  public Client producer() {
    return Clients.producerOf(message());
  }

  @Override
  public @Nullable Object field(String name) {
    Message source = message();
    switch (name) {
      case "JMSDeliveryMode":
        return source.isDurable() ? "PERSISTENT" : "NON_PERSISTENT";
      case "JMSPriority":
        return priority();
      case "JMSMessageID":
        return messageId(source.getUserID());
      case "JMSTimestamp":
        return source.getTimestamp();
      case "JMSCorrelationID":
        return plain(source.getCorrelationID());
      case "JMSExpiration":
        return source.getExpiration();
      case "JMSRedelivered":
        return requireNonNull(reference).getDeliveryCount() > 0;
      case "JMSXDeliveryCount":
        return requireNonNull(reference).getDeliveryCount() + 1;
      case "JMSXGroupID":
        return plain(source.getGroupID());
      case "JMSXGroupSeq":
        return source.getGroupSequence();
      case "JMSXUserID":
        return source.getValidatedUserID();
      default:
        return plain(source.getObjectProperty(name));
    }
  }

  private static @Nullable String messageId(@Nullable Object id) {
    return id == null ? null : id.toString().startsWith("ID:") ? id.toString() : "ID:" + id;
  }

  private static @Nullable Object plain(@Nullable Object value) {
    return value instanceof SimpleString ? value.toString() : value;
  }

  private Message message() {
    return requireNonNull(reference).getMessage();
  }
}
