package sluice.agent.jms.adapter;

import java.io.ByteArrayInputStream;
import java.util.HashMap;
import java.util.Map;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.TextMessage;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Address;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;

/**
 * Exposes a JMS message, or a bare body, for policies to match on. A field that the provider
 * refuses to give is absent.
 */
abstract class MessageFields implements GatedMessage {
  /** A call to the provider that returns a value, and may fail. */
  interface ProviderCall<T> {
    @Nullable T ask() throws JMSException;
  }

  final @Nullable Message message;
  final @Nullable Object payload;
  private final Endpoint endpoint;
  private final Address address;
  private long bodyBytes = -1;
  private long bytes = -1;
  private @Nullable Map<BodyField, @Nullable Object> bodyValues;

  MessageFields(Endpoint endpoint, Address address, @Nullable Object payload) {
    this.endpoint = endpoint;
    this.address = address;
    this.payload = payload;
    this.message = payload instanceof Message ? (Message) payload : null;
  }

  /**
   * Null if the provider refuses, or is older than the method. Code that runs for every message
   * catches the same exceptions itself, since a lambda is an allocation.
   */
  static <T> @Nullable T orNull(ProviderCall<T> question) {
    try {
      return question.ask();
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return null;
    }
  }

  @Override
  public final void markCharged() {
    ChargedMessages.add(message);
  }

  @Override
  public final Address address() {
    return address;
  }

  @Override
  public final Endpoint endpoint() {
    return endpoint;
  }

  @Override
  public final Client producer() {
    return Client.UNKNOWN;
  }

  @Override
  public long bodyBytes() {
    return ownBodyBytes();
  }

  /** Sets the size of a body that cannot be measured through JMS. */
  final void noteBodyBytes(long size) {
    bodyBytes = size;
  }

  private long ownBodyBytes() {
    if (bodyBytes < 0) {
      bodyBytes = message != null ? MessageSizes.ofBody(message) : MessageSizes.ofBareBody(payload);
    }
    return bodyBytes;
  }

  @Override
  public long bytes() {
    if (bytes < 0) {
      bytes = ownBodyBytes() + (message == null ? 0 : MessageSizes.ofProperties(message));
    }
    return bytes;
  }

  @Override
  public @Nullable Address replyTo() {
    try {
      Destination replyTo = message == null ? null : message.getJMSReplyTo();
      return replyTo == null ? null : DestinationNames.of(replyTo, null);
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return null;
    }
  }

  @Override
  public @Nullable Object field(String name) {
    if (name.equals("JMSPriority")) {
      return priority();
    }
    if (name.equals("JMSDeliveryMode")) {
      return persistent() ? "PERSISTENT" : "NON_PERSISTENT";
    }
    BodyField inBody = RuntimeAccess.RUNTIME.features().bodyField(name);
    if (inBody != null) {
      return valueOf(inBody);
    }
    try {
      return message == null ? null : read(message, name);
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return null;
    }
  }

  /** The body, if it can be read without a change that the application would notice. */
  @Override
  public BodyField.@Nullable Body openBody() throws JMSException {
    Object body = payload instanceof TextMessage ? ((TextMessage) payload).getText() : payload;
    if (body instanceof byte[]) {
      return new BodyField.Body(new ByteArrayInputStream((byte[]) body), null);
    }
    return body instanceof String ? BodyField.Body.of((String) body) : null;
  }

  private @Nullable Object valueOf(BodyField field) {
    bodyValues = bodyValues != null ? bodyValues : new HashMap<>(2);
    if (!bodyValues.containsKey(field)) {
      bodyValues.put(
          field,
          field.read(
              new BodyField.Source() {
                @Override
                public BodyField.@Nullable Body open() throws JMSException {
                  return openBody();
                }

                @Override
                public boolean isInBroker() {
                  return false;
                }
              }));
    }
    return bodyValues.get(field);
  }

  private static @Nullable Object read(Message source, String name) throws JMSException {
    switch (name) {
      case "JMSMessageID":
        return source.getJMSMessageID();
      case "JMSTimestamp":
        return source.getJMSTimestamp();
      case "JMSCorrelationID":
        return source.getJMSCorrelationID();
      case "JMSType":
        return source.getJMSType();
      case "JMSExpiration":
        return source.getJMSExpiration();
      case "JMSRedelivered":
        return source.getJMSRedelivered();
      default:
        return source.getObjectProperty(name);
    }
  }
}
