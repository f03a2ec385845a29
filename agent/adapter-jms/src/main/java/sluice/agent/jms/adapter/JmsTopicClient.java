package sluice.agent.jms.adapter;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.TextMessage;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.TopicClient;

/**
 * A connection to a fleet's control topic that uses only JMS 1.1. Control messages are not
 * persistent, and have no time to live, which would need synchronized clocks.
 */
public final class JmsTopicClient implements TopicClient {
  private static final String ADDRESSEE = "SluiceFor";

  private volatile @Nullable Connection connection;
  private @Nullable Session sending;
  private @Nullable MessageProducer producer;
  private @Nullable MessageConsumer consumer;

  @Override
  public void open(
      Object factory,
      @Nullable String user,
      @Nullable String password,
      String topic,
      List<String> addressees)
      throws JMSException {
    ConnectionFactory connections = (ConnectionFactory) factory;
    Connection opened =
        user == null
            ? connections.createConnection()
            : connections.createConnection(user, password);
    connection = opened;
    opened.setClientID(TopicClient.CLIENT_ID + UUID.randomUUID());
    Session receiving = opened.createSession(false, Session.DUPS_OK_ACKNOWLEDGE);
    consumer =
        receiving.createConsumer(
            receiving.createTopic(topic),
            addressees.stream()
                .map(name -> "'" + name.replace("'", "''") + "'")
                .collect(Collectors.joining(", ", ADDRESSEE + " IN (", ")")));
    sending = opened.createSession(false, Session.AUTO_ACKNOWLEDGE);
    producer = sending.createProducer(sending.createTopic(topic));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    opened.start();
  }

  @Override
  public void send(String addressee, String text) throws JMSException {
    Message message = requireNonNull(sending).createTextMessage(text);
    message.setStringProperty(ADDRESSEE, addressee);
    requireNonNull(producer).send(message);
  }

  @Override
  public @Nullable String receive() throws JMSException {
    Message message = requireNonNull(consumer).receive();
    return message == null
        ? null
        : message instanceof TextMessage
            ? Objects.toString(((TextMessage) message).getText(), "")
            : "";
  }

  @Override
  public void close() {
    Connection open = connection;
    try {
      if (open != null) {
        open.close();
      }
    } catch (JMSException | RuntimeException brokerGone) {
      // Nothing is left to close.
    }
  }
}
