package sluice.agent.artemis.adapter;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Exposes an Artemis message's headers and properties for policies to match on. Reusable, so that
 * matching allocates nothing.
 */
public class MessageFields implements MessageView {
  private @Nullable Message message;
  private int deliveries;

  /** Points this view at a message that was delivered {@code deliveries} times before. */
  public final void lookAt(@Nullable Message message, int deliveries) {
    this.message = message;
    this.deliveries = deliveries;
  }

  @Override
  public final int storedImportanceCode() {
    return MessageOrigin.codeOf(message());
  }

  @Override
  public final long carriedAgeNanos() {
    return TimeUnit.MILLISECONDS.toNanos(CarriedAge.millisOf(message()));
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
    return message().isDurable();
  }

  @Override
  public final Client producer() {
    return MessageOrigin.producerOf(message());
  }

  @Override
  public final @Nullable Object field(String name) {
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
        return deliveries > 0;
      case "JMSXDeliveryCount":
        return deliveries + 1;
      case "JMSXGroupID":
        return plain(source.getGroupID());
      case "JMSXGroupSeq":
        return source.getGroupSequence();
      case "JMSXUserID":
        return source.getValidatedUserID();
      default:
        BodyField inBody = RuntimeAccess.RUNTIME.features().bodyField(name);
        return inBody != null
            ? MessageBodies.valueOf(inBody, source)
            : plain(source.getObjectProperty(name));
    }
  }

  @Override
  public final Collection<String> propertyNames() {
    return message().getPropertyNames().stream()
        .map(SimpleString::toString)
        .collect(Collectors.toList());
  }

  @Override
  public final BodyField.@Nullable Body openBody() throws Exception {
    return MessageBodies.open(message());
  }

  private static @Nullable String messageId(@Nullable Object id) {
    return id == null ? null : id.toString().startsWith("ID:") ? id.toString() : "ID:" + id;
  }

  private static @Nullable Object plain(@Nullable Object value) {
    return value instanceof SimpleString ? value.toString() : value;
  }

  protected final Message message() {
    return requireNonNull(message);
  }
}
