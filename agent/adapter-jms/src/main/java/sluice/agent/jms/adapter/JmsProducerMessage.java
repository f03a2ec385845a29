package sluice.agent.jms.adapter;

import java.io.Serializable;
import javax.jms.Destination;
import javax.jms.IllegalStateRuntimeException;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.Message;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.spi.message.Address;

/**
 * A message or bare body that a {@code JMSProducer} is about to send. The producer's headers and
 * properties override the message's own.
 */
final class JmsProducerMessage extends OutgoingMessage {
  final JMSProducer producer;
  private final JmsMethod method;

  private JmsProducerMessage(
      ThreadState caller,
      JmsMethod method,
      JMSProducer producer,
      Destination destination,
      @Nullable Object payload)
      throws JMSException {
    super(
        caller,
        producer,
        destination,
        payload,
        producer.getDeliveryMode(),
        producer.getPriority(),
        producer.getTimeToLive());
    this.producer = producer;
    this.method = method;
  }

  /** See {@link #read}. */
  static @Nullable JmsProducerMessage of(
      ThreadState caller,
      JmsMethod method,
      JMSProducer producer,
      @Nullable Destination destination,
      @Nullable Object payload)
      throws JMSException {
    if (destination == null) {
      return null;
    }
    return read(
        () -> destination,
        () -> {
          try {
            return new JmsProducerMessage(caller, method, producer, destination, payload);
          } catch (IllegalStateRuntimeException closed) {
            return null;
          }
        });
  }

  /** Makes the message, or completes the given one, as the provider would. */
  @Override
  @Nullable Message build(Session session) throws JMSException {
    Message built = withBody(session);
    if (built == null) {
      return null;
    }
    for (String name : producer.getPropertyNames()) {
      built.setObjectProperty(name, producer.getObjectProperty(name));
    }
    if (producer.getJMSCorrelationID() != null) {
      built.setJMSCorrelationID(producer.getJMSCorrelationID());
    } else if (orNull(producer::getJMSCorrelationIDAsBytes) != null) { // Artemis throws for none.
      built.setJMSCorrelationIDAsBytes(producer.getJMSCorrelationIDAsBytes());
    }
    if (producer.getJMSType() != null) {
      built.setJMSType(producer.getJMSType());
    }
    if (producer.getJMSReplyTo() != null) {
      built.setJMSReplyTo(producer.getJMSReplyTo());
    }
    return built;
  }

  @Override
  public @Nullable Object field(String name) {
    Object own =
        orNull(
            () -> {
              if (name.equals("JMSType")) {
                return producer.getJMSType();
              }
              if (name.equals("JMSCorrelationID")) {
                return producer.getJMSCorrelationID();
              }
              return producer.getPropertyNames().contains(name)
                  ? producer.getObjectProperty(name)
                  : null;
            });
    return own != null ? own : super.field(name);
  }

  @Override
  public @Nullable Address replyTo() {
    Address own =
        orNull(
            () ->
                producer.getJMSReplyTo() == null
                    ? null
                    : DestinationNames.of(producer.getJMSReplyTo(), null));
    return own != null ? own : super.replyTo();
  }

  @Override
  public long bytes() {
    Long own =
        orNull(
            () ->
                producer.getPropertyNames().stream()
                    .mapToLong(
                        name ->
                            MessageSizes.ofValue(name)
                                + MessageSizes.ofValue(producer.getObjectProperty(name)))
                    .sum());
    return super.bytes() + (own == null ? 0 : own);
  }

  private @Nullable Message withBody(Session session) throws JMSException {
    if (payload == null || method == JmsMethod.PRODUCE_MESSAGE) {
      return message;
    }
    return method == JmsMethod.PRODUCE_TEXT
            || method == JmsMethod.PRODUCE_BYTES
            || method == JmsMethod.PRODUCE_MAP
        ? PayloadConverter.withBody(payload, null, session)
        : session.createObjectMessage((Serializable) payload);
  }
}
