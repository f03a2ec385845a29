package sluice.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import sluice.testbed.Clients;

/** Numbered messages, so that a test can see loss, repeats, order and damage. */
public final class Traffic {
  public static final long PATIENCE_MILLIS = 30_000;

  /** Changes a message before it is sent. */
  public interface Touch {
    void apply(Message message, int number) throws JMSException;
  }

  private Traffic() {}

  public static List<Integer> numbers(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  public static void send(Session session, String destination, int count) throws JMSException {
    send(session, destination, count, 100, DeliveryMode.NON_PERSISTENT);
  }

  public static void send(
      Session session, String destination, int count, int bytes, int deliveryMode)
      throws JMSException {
    send(session, destination, count, bytes, deliveryMode, (message, number) -> {});
  }

  public static void send(
      Session session, String destination, int count, int bytes, int deliveryMode, Touch touch)
      throws JMSException {
    List<MessageProducer> producers = new ArrayList<>();
    for (String each : destination.split(",", -1)) {
      producers.add(session.createProducer(Clients.destination(session, each)));
    }
    for (int number = 0; number < count; number++) {
      for (MessageProducer producer : producers) {
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(body(number, bytes));
        message.setJMSPriority(Message.DEFAULT_PRIORITY);
        touch.apply(message, number);
        producer.send(message, deliveryMode, message.getJMSPriority(), message.getJMSExpiration());
      }
    }
    for (MessageProducer producer : producers) {
      producer.close();
    }
    // A round trip on the same connection: the broker has taken all of them when it returns.
    session.createTemporaryQueue().delete();
  }

  /** The number of a message, after checking that its body is whole. */
  public static int numberOf(byte[] body) {
    int number = ByteBuffer.wrap(body).getInt();
    return Arrays.equals(body, body(number, body.length)) ? number : -1;
  }

  public static int numberOf(Message message) {
    try {
      BytesMessage bytes = (BytesMessage) message;
      bytes.reset();
      byte[] body = new byte[(int) bytes.getBodyLength()];
      bytes.readBytes(body);
      return numberOf(body);
    } catch (JMSException e) {
      throw new AssertionError(e);
    }
  }

  public static Message next(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(PATIENCE_MILLIS);
    assertThat(message).as("the next message").isNotNull();
    return message;
  }

  public static List<Integer> receive(MessageConsumer consumer, int count) throws JMSException {
    List<Integer> received = new ArrayList<>();
    while (received.size() < count) {
      received.add(numberOf(next(consumer)));
    }
    return received;
  }

  public static byte[] body(int number, int bytes) {
    byte[] body = new byte[bytes];
    new Random(number).nextBytes(body);
    return ByteBuffer.wrap(body).putInt(number).array();
  }
}
