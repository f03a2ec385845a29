package sluice.agent.qpid.adapter;

import static java.util.Objects.requireNonNull;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import org.apache.qpid.server.message.AMQMessageHeader;
import org.apache.qpid.server.message.ServerMessage;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Exposes the headers and properties of a message in any of Broker-J's protocols, for policies to
 * match on. Reusable, so that matching allocates nothing.
 */
public class MessageFields implements MessageView {
  /** What a message's frames add on the wire to the size that the broker keeps. */
  private static final int FRAME_BYTES = 20;

  private @Nullable ServerMessage<?> message;
  private int deliveries;

  /** Points this view at a message that was delivered {@code deliveries} times before. */
  public final void lookAt(@Nullable ServerMessage<?> message, int deliveries) {
    this.message = message;
    this.deliveries = deliveries;
  }

  /** Its size on the wire. */
  public final long wireBytes() {
    return message().getSizeIncludingHeader() + FRAME_BYTES;
  }

  @Override
  public final long bodyBytes() {
    return message().getSize();
  }

  @Override
  public final int priority() {
    return Math.min(9, Byte.toUnsignedInt(message().getMessageHeader().getPriority()));
  }

  @Override
  public final boolean persistent() {
    return message().isPersistent();
  }

  @Override
  public final Client producer() {
    return Client.UNKNOWN;
  }

  @Override
  public final @Nullable Object field(String name) {
    AMQMessageHeader header = message().getMessageHeader();
    switch (name) {
      case "JMSDeliveryMode":
        return persistent() ? "PERSISTENT" : "NON_PERSISTENT";
      case "JMSPriority":
        return priority();
      case "JMSMessageID":
        return header.getMessageId();
      case "JMSTimestamp":
        return header.getTimestamp();
      case "JMSCorrelationID":
        return header.getCorrelationId();
      case "JMSType":
        return header.getType();
      case "JMSExpiration":
        return header.getExpiration();
      case "JMSRedelivered":
        return deliveries > 0;
      case "JMSXDeliveryCount":
        return deliveries + 1;
      case "JMSXGroupID":
        return header.getGroupId();
      case "JMSXUserID":
        return header.getUserId();
      default:
        BodyField inBody = RUNTIME.features().bodyField(name);
        return inBody != null
            ? MessageBodies.valueOf(inBody, message())
            : plain(header.getHeader(name));
    }
  }

  /** AMQP 1.0 has a type of its own for short texts, the symbol. */
  private static @Nullable Object plain(@Nullable Object value) {
    return value instanceof CharSequence ? value.toString() : value;
  }

  protected final ServerMessage<?> message() {
    return requireNonNull(message);
  }
}
