package sluice.agent.artemis.adapter.order;

import java.util.Objects;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.MessageOrigin;
import sluice.agent.artemis.adapter.StoredArrival;
import sluice.agent.artemis.adapter.WireSize;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/** A message waiting in an Artemis queue, as the drop rules see it. Valid for one drop scan. */
public final class QueuedMessage extends MessageFields implements WaitingMessage {
  public final MessageReference reference;
  private final Address address;
  private final Object standing;

  /** Reads the fields from {@code read}, which is the reference's message or a copy of it. */
  QueuedMessage(
      MessageReference reference, Message read, AddressResolver addresses, Object standing) {
    this.reference = reference;
    this.standing = standing;
    lookAt(read, reference.getDeliveryCount());
    address = addresses.of(message());
  }

  /**
   * The message or a copy, for reading each message of a deep backlog; see {@link StoredMessages}.
   */
  public static Message toRead(MessageReference reference) {
    return StoredMessages.toRead(reference.getMessage());
  }

  @Override
  public Address address() {
    return address;
  }

  @Override
  public long stamp() {
    return reference.getMessageID();
  }

  @Override
  public long wireBytes() {
    return WireSize.CORE.of(message());
  }

  @Override
  public boolean isPinned() {
    return reference.getDeliveryCount() > 0 || message().getGroupID() != null;
  }

  @Override
  public @Nullable String producerKey() {
    return publisherOf(message(), this);
  }

  @Override
  public long storedAgeNanos() {
    return StoredArrival.ageNanos(message());
  }

  /**
   * Identifies the message's producer. A bridge carries many producers, which only the id that JMS
   * clients put on a message tells apart. A message that was on disk has nothing but that id.
   */
  public static @Nullable String publisherOf(Message message, MessageView fields) {
    Client client = fields.producer();
    String connection = Objects.toString(fields.field("__AMQ_CID"), null);
    if (client == Client.UNKNOWN || MessageOrigin.isForwarded(message)) {
      return connection;
    }
    return connection == null || connection.equals(client.key)
        ? client.key
        : client.key + " " + connection;
  }

  @Override
  public Object standing() {
    return standing;
  }
}
