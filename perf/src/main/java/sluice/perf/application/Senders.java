package sluice.perf.application;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import sluice.perf.support.ApplicationJvm;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * An application with one connection, on which one thread floods and another sends alerts at its
 * own pace. Its arguments are the broker's URL and the size of a message of the flood.
 */
public final class Senders {
  public static final int ALERT_BYTES = 1000;
  public static final long ALERT_PERIOD_MILLIS = 47;

  private Senders() {}

  public static void main(String[] arguments) throws Exception {
    Connection connection = new Clients().connect(arguments[0], null);
    Threads.start("flood", () -> send(connection, "bulk", Integer.parseInt(arguments[1]), 0));
    Threads.start(
        "alerts",
        () -> send(connection, "alerts", ALERT_BYTES, MILLISECONDS.toNanos(ALERT_PERIOD_MILLIS)));
    System.out.println(ApplicationJvm.ANSWER + 0);
    System.in.readAllBytes();
    System.exit(0);
  }

  /** Each body begins with the time at which it was due. */
  private static void send(Connection connection, String topic, int bytes, long periodNanos)
      throws JMSException {
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(session.createTopic(topic));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    for (long due = System.nanoTime(); ; due += periodNanos) {
      Threads.sleepUntil(due);
      BytesMessage message = session.createBytesMessage();
      message.writeLong(due);
      message.writeBytes(new byte[bytes - Long.BYTES]);
      producer.send(message);
    }
  }
}
