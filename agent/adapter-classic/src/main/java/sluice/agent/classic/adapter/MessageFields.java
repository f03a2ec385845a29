package sluice.agent.classic.adapter;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.Collection;
import java.util.Collections;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Exposes a broker message's headers and properties to the policy. Reusable, so that reading them
 * allocates nothing.
 */
public class MessageFields implements MessageView {
  private static final int SEQUENCE_BITS = 20;

  private @Nullable Message message;

  public final void lookAt(@Nullable Message message) {
    this.message = message;
  }

  @Override
  public final int storedImportanceCode() {
    return MessageOrigin.codeOf(message());
  }

  /**
   * A number that rises with a message's time of arrival, and is the same after the message was on
   * disk.
   */
  public static long stampOf(long inMillis, long sequence) {
    return inMillis << SEQUENCE_BITS | (sequence & ((1 << SEQUENCE_BITS) - 1));
  }

  public static long stampOf(Message message) {
    return stampOf(message.getBrokerInTime(), message.getMessageId().getBrokerSequenceId());
  }

  /** The time since the broker took it, by the wall clock. */
  protected final long ageMillis() {
    long arrived = message().getBrokerInTime();
    return arrived == 0 ? 0 : System.currentTimeMillis() - arrived;
  }

  @Override
  public final long carriedAgeNanos() {
    return TimeUnit.MILLISECONDS.toNanos(MessageOrigin.carriedMillisOf(message()));
  }

  @Override
  public final long bodyBytes() {
    return WireSize.bodyOf(message());
  }

  @Override
  public final int priority() {
    return message().getPriority();
  }

  @Override
  public final boolean persistent() {
    return message().isPersistent();
  }

  @Override
  public final Client producer() {
    return RecentProducers.of(message().getProducerId());
  }

  @Override
  public final @Nullable Object field(String name) {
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
        BodyField inBody = RuntimeAccess.RUNTIME.features().bodyField(name);
        return inBody != null ? MessageBodies.valueOf(inBody, source) : property(source, name);
    }
  }

  @Override
  public final Collection<String> propertyNames() {
    try {
      // Of a copy, since the decoded properties would stay with the message.
      return message().copy().getProperties().keySet();
    } catch (IOException unreadable) {
      return Collections.emptyList();
    }
  }

  @Override
  public final BodyField.@Nullable Body openBody() throws Exception {
    return MessageBodies.open(message());
  }

  static @Nullable Object property(Message source, String name) {
    // The broker discards the encoded bytes when it changes a property.
    ByteSequence encoded = source.getMarshalledProperties();
    Object value =
        encoded == null ? EncodedProperties.UNUSUAL : EncodedProperties.read(encoded, name);
    try {
      return value != EncodedProperties.UNUSUAL ? value : source.getProperty(name);
    } catch (IOException unreadable) {
      return null; // A corrupt message is left to the broker to handle.
    }
  }

  protected final Message message() {
    return requireNonNull(message);
  }
}
