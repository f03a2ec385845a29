package sluice.agent.classic.adapter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.Objects;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Delivery;
import sluice.policy.match.Client;

/** The core's view of the message at a lane's gate. Reused, so that asking allocates nothing. */
final class MessageInHand implements Delivery {
  private final WireSize wire;
  private final @Nullable PacedQueue queue;
  private @Nullable Message message;
  private @Nullable AbstractSubscription consumer;

  MessageInHand(WireSize wire, @Nullable PacedQueue queue) {
    this.wire = wire;
    this.queue = queue;
  }

  void take(Message message, AbstractSubscription consumer) {
    this.message = message;
    this.consumer = consumer;
  }

  void drop() {
    message = null;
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
    return message().isPersistent();
  }

  @Override
  public Client producer() {
    return Producers.of(message().getProducerId());
  }

  @Override
  public @Nullable Object field(String name) {
    Message source = message();
    switch (name) {
      case "JMSDeliveryMode":
        return source.isPersistent() ? "PERSISTENT" : "NON_PERSISTENT";
      case "JMSPriority":
        return priority();
      case "JMSMessageID":
        return Objects.toString(source.getMessageId(), null);
      case "JMSTimestamp":
        return source.getTimestamp();
      case "JMSCorrelationID":
        return source.getCorrelationId();
      case "JMSType":
        return source.getType();
      case "JMSExpiration":
        return source.getExpiration();
      case "JMSRedelivered":
        return source.isRedelivered();
      case "JMSXDeliveryCount":
        return source.getRedeliveryCounter() + 1;
      case "JMSXGroupID":
        return source.getGroupID();
      case "JMSXGroupSeq":
        return source.getGroupSequence();
      case "JMSXUserID":
        return source.getUserID() != null ? source.getUserID() : property(source, name);
      default:
        return property(source, name);
    }
  }

  private static @Nullable Object property(Message source, String name) {
    try {
      return source.getProperty(name);
    } catch (IOException unreadable) {
      return null; // The broker has its own way with a corrupt message.
    }
  }

  private Message message() {
    return requireNonNull(message);
  }
}
