package sluice.testbed.doctor;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;

/** Producers and consumers with default settings on one broker, which run until this is closed. */
public final class Workload implements AutoCloseable {
  /** Makes a producer's message of that number. */
  public interface Content {
    Message of(Session session, int number) throws JMSException;
  }

  private static final String SENT = "sentNanos";

  final Broker broker;
  final Clients clients = new Clients();
  private final List<ThinLink> links = new CopyOnWriteArrayList<>();
  private final List<Double> seconds = new CopyOnWriteArrayList<>();
  private final AtomicInteger watched = new AtomicInteger();
  private volatile boolean isWatching;
  private volatile boolean isSending = true;
  private volatile boolean isOpen = true;

  public Workload(Broker broker) {
    this.broker = broker;
  }

  /** From now on, the messages of the traffic that suffers are timed. */
  public void startTiming() {
    isWatching = true;
  }

  /** Stops the producers, waits for the timed messages, and returns their p99 in seconds. */
  public double finishTiming() throws InterruptedException {
    isSending = false;
    long deadline = System.nanoTime() + SECONDS.toNanos(180);
    while (seconds.size() < watched.get() && System.nanoTime() < deadline) {
      MILLISECONDS.sleep(100);
    }
    if (seconds.size() < watched.get()) {
      throw new IllegalStateException(seconds.size() + " of " + watched + " messages arrived");
    }
    return seconds.stream()
        .sorted()
        .skip((long) Math.ceil(0.99 * seconds.size()) - 1)
        .findFirst()
        .orElseThrow(IllegalStateException::new);
  }

  @Override
  public void close() throws IOException {
    isSending = false;
    isOpen = false;
    for (ThinLink link : links) {
      link.close();
    }
    clients.abandon();
  }

  static Content text(String body, String... namesAndValues) {
    return (session, number) -> {
      Message message = session.createTextMessage(body.replace("#", String.valueOf(number)));
      for (int i = 0; i < namesAndValues.length; i += 2) {
        message.setStringProperty(
            namesAndValues[i], namesAndValues[i + 1].replace("#", String.valueOf(number)));
      }
      return message;
    };
  }

  static Content bytes(int size) {
    return (session, number) -> {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(new byte[size]);
      return message;
    };
  }

  boolean isOpen() {
    return isOpen;
  }

  ThinLink thinLink(double bytesPerSecond) throws IOException {
    ThinLink link = new ThinLink(broker.port("tcp"), bytesPerSecond);
    links.add(link);
    return link;
  }

  Session session(String user) throws JMSException {
    return clients.session(broker.nativeUrl(), user);
  }

  /** Sends that many messages before it returns. */
  void fill(Session session, String destination, int count, Content content) throws JMSException {
    MessageProducer producer = producer(session, destination);
    for (int number = 0; number < count; number++) {
      send(producer, content.of(session, number), false);
    }
  }

  /**
   * Sends at a steady rate, in the background.
   *
   * @param suffers whether its messages are those that the trouble delays
   */
  void feed(Session session, String destination, double perSecond, boolean suffers, Content content)
      throws JMSException {
    MessageProducer producer = producer(session, destination);
    long period = (long) (1e9 / perSecond);
    long start = System.nanoTime() + ThreadLocalRandom.current().nextLong(period);
    Threads.start(
        "feed",
        () -> {
          for (int number = 0; ; number++) {
            Threads.sleepUntil(start + number * period);
            if (!isSending) {
              return;
            }
            send(producer, content.of(session, number), suffers && isWatching);
          }
        });
  }

  /** Starts a consumer that takes that long for each message. */
  void work(Session session, String destination, long millis) throws JMSException {
    session
        .createConsumer(Clients.destination(session, destination))
        .setMessageListener(message -> handle(message, millis));
  }

  /** Does a consumer's work on one message. */
  void handle(Message message, long millis) {
    Threads.sleepUntil(System.nanoTime() + MILLISECONDS.toNanos(millis));
    try {
      long sent = message.getLongProperty(SENT);
      if (sent % 2 != 0) {
        seconds.add((System.nanoTime() - sent) / 1e9);
      }
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }

  private static MessageProducer producer(Session session, String destination) throws JMSException {
    MessageProducer producer = session.createProducer(Clients.destination(session, destination));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    return producer;
  }

  /** An odd time marks a timed message, since a property of its own would give the answer away. */
  private void send(MessageProducer producer, Message message, boolean isTimed)
      throws JMSException {
    message.setLongProperty(SENT, (System.nanoTime() & ~1L) | (isTimed ? 1 : 0));
    watched.addAndGet(isTimed ? 1 : 0);
    producer.send(message);
  }
}
