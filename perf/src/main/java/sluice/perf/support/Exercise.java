package sluice.perf.support;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Open-loop load: each feed publishes on its timetable whatever happens downstream, and latency
 * runs from the time that a message was due. Publishers and subscribers share this JVM's clock.
 */
public final class Exercise implements AutoCloseable {
  private static final int WARM_UP_MESSAGES = 3;

  /** A real payload has no room for the time. */
  private static final String DUE = "due";

  private final Clients clients = new Clients();
  private final Map<String, Map<Feed, Reception>> groups = new LinkedHashMap<>();
  private final Map<Feed, List<Reception>> audiences = new LinkedHashMap<>();
  private final AtomicLong payloadBytes = new AtomicLong();
  private volatile boolean recording;
  private long start;

  /** Adds one connection, with a session and a consumer for each feed. */
  public void subscribe(String url, String group, String user, Feed... feeds) throws JMSException {
    Connection connection = clients.connect(url, user);
    for (Feed feed : feeds) {
      Reception reception =
          groups
              .computeIfAbsent(group, key -> new LinkedHashMap<>())
              .computeIfAbsent(feed, key -> new Reception());
      audiences.computeIfAbsent(feed, key -> new ArrayList<>()).add(reception);
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session
          .createConsumer(session.createTopic(feed.topic()))
          .setMessageListener(message -> receive(message, feed, reception));
    }
  }

  /**
   * Publishes for the given time, then gives what is under way one more second.
   *
   * @return the payload received while publishing, in bytes a second
   */
  public double run(String publishUrl, int seconds, Runnable eachSecond) throws Exception {
    List<Session> sessions = new ArrayList<>();
    for (int i = 0; i < audiences.keySet().stream().mapToInt(Feed::publishers).sum(); i++) {
      sessions.add(clients.session(publishUrl, "publisher-" + i));
    }
    start = System.nanoTime() + MILLISECONDS.toNanos(200);
    recording = true;
    Iterator<Session> session = sessions.iterator();
    for (Feed feed : audiences.keySet()) {
      for (int i = 0; i < feed.publishers(); i++) {
        Session own = session.next();
        int publisher = i;
        Threads.start(feed.topic(), () -> publish(own, feed, publisher, seconds));
      }
    }
    for (int second = 1; second <= seconds; second++) {
      Threads.sleepUntil(start + SECONDS.toNanos(second));
      eachSecond.run();
    }
    double payload = (double) payloadBytes.get() / seconds;
    Threads.sleepUntil(start + SECONDS.toNanos(seconds + 1L));
    recording = false;
    return payload;
  }

  /**
   * Sends each feed a few messages, far enough apart that no link fills. The JVMs load their
   * classes for the first message; one burst is over 1% of a short run, and would be its p99.
   */
  public void warmUp(String publishUrl) throws JMSException, InterruptedException {
    Session session = clients.session(publishUrl, "warm-up");
    for (int i = 0; i < WARM_UP_MESSAGES; i++) {
      for (Feed feed : audiences.keySet()) {
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(
            feed.payload() == null ? new byte[feed.bytes()] : feed.payload().array());
        session
            .createProducer(session.createTopic(feed.topic()))
            .send(message, DeliveryMode.NON_PERSISTENT, Message.DEFAULT_PRIORITY, 0);
      }
      MILLISECONDS.sleep(600);
    }
  }

  /** The time at which so many seconds of the run had gone by. */
  public long nanosAt(int second) {
    return start + SECONDS.toNanos(second);
  }

  public Reception reception(String group, Feed feed) {
    return requireNonNull(requireNonNull(groups.get(group)).get(feed));
  }

  @Override
  public void close() {
    clients.close();
  }

  private void publish(Session session, Feed feed, int publisher, int seconds) throws JMSException {
    MessageProducer producer = session.createProducer(session.createTopic(feed.topic()));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    long count = Math.round(feed.perSecond() * seconds);
    requireNonNull(audiences.get(feed)).forEach(reception -> reception.expect(count));
    ByteBuffer body = ByteBuffer.allocate(feed.bytes());
    for (long i = 0; i < count && recording; i++) {
      long due =
          start
              + (long)
                  (((double) i + (double) publisher / feed.publishers()) * 1e9 / feed.perSecond());
      Threads.sleepUntil(due);
      BytesMessage message = session.createBytesMessage();
      if (feed.payload() == null) {
        message.writeBytes(body.putLong(0, due).putInt(Long.BYTES, publisher).array());
      } else {
        message.writeBytes(feed.payload().array());
        message.setLongProperty(DUE, due);
      }
      try {
        producer.send(message);
      } catch (JMSException e) {
        if (recording) {
          throw e; // After the run, a slowed producer is simply cut off.
        }
      }
    }
  }

  private void receive(Message message, Feed feed, Reception reception) {
    try {
      if (recording) {
        BytesMessage body = (BytesMessage) message;
        boolean zeros = feed.payload() == null;
        long due = zeros ? body.readLong() : message.getLongProperty(DUE);
        reception.record(System.nanoTime() - due, zeros ? body.readInt() : 0, body.getBodyLength());
        payloadBytes.addAndGet(body.getBodyLength());
      }
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }
}
