package sluice.agent.classic.adapter;

import java.io.IOException;
import java.net.URI;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;

/**
 * Estimates a message's size in each wire protocol, without encoding it. The broker's own {@code
 * getSize()} measures memory, and adds a kilobyte. The overheads are measured, and a test checks
 * them.
 */
public enum WireSize {
  OPENWIRE(86),
  STOMP(135),
  AMQP(101),
  MQTT(6);

  /** What a dispatch adds: its own command, and the broker's times and sequence number. */
  private static final int OPENWIRE_DISPATCH_BYTES = 32;

  private static final int TYPICAL_PROPERTY_BYTES = 24;

  private final int overhead;

  WireSize(int overhead) {
    this.overhead = overhead;
  }

  public static WireSize of(ConnectionContext context) {
    URI connector = ClientIdentities.connectorOf(context);
    String scheme =
        connector == null ? "" : String.valueOf(connector.getScheme()).toUpperCase(Locale.ROOT);
    return Stream.of(values())
        .filter(protocol -> scheme.startsWith(protocol.name()))
        .findFirst()
        .orElse(OPENWIRE);
  }

  /** The size in which the message came from its producer. */
  public long ofSent(Message message) {
    return of(message) - (this == OPENWIRE ? OPENWIRE_DISPATCH_BYTES : 0);
  }

  public long of(Message message) {
    // OpenWire sends the names of a destination and a producer only once, and MQTT has no headers
    // or properties.
    long name =
        this == OPENWIRE || message.getDestination() == null
            ? 0
            : message.getDestination().getPhysicalName().length();
    long headers =
        this == MQTT
            ? 0
            : (this == OPENWIRE ? 0 : producerIdLength(message))
                + propertiesOf(message)
                + length(message.getCorrelationId())
                + length(message.getType())
                + length(message.getGroupID())
                + length(message.getUserID());
    return overhead + name + headers + bodyOf(message);
  }

  public static long bodyOf(Message message) {
    ByteSequence content = message.getContent();
    if (content != null) {
      return content.getLength();
    }
    // Text from inside the JVM is not encoded yet, and getText() may change a shared message.
    // The memory size counts two bytes a character.
    return message instanceof ActiveMQTextMessage
        ? Math.max(0, message.getSize() - Message.DEFAULT_MINIMUM_MESSAGE_SIZE) / 2
        : 0;
  }

  private static long propertiesOf(Message message) {
    ByteSequence encoded = message.getMarshalledProperties();
    try {
      return encoded != null
          ? encoded.getLength()
          : (long) message.getProperties().size() * TYPICAL_PROPERTY_BYTES;
    } catch (IOException unreadable) {
      return 0;
    }
  }

  private static int producerIdLength(Message message) {
    ProducerId producer = message.getMessageId().getProducerId();
    return producer == null || producer.getConnectionId() == null
        ? 0
        : producer.getConnectionId().length();
  }

  private static int length(@Nullable String header) {
    return header == null ? 0 : header.length() + 2;
  }
}
