package sluice.perf.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Subscribers of one topic who stay for a random time, and then try again, as do those who are
 * refused.
 */
public final class Audience implements AutoCloseable {
  private final Clients clients = new Clients();
  private final List<Session> sessions = new ArrayList<>();
  private final List<Thread> threads = new ArrayList<>();
  private final AtomicLong received = new AtomicLong();
  private volatile boolean over;
  private int seated;
  private double seatNanos;
  private long countedNanos = System.nanoTime();

  /** Each has a connection of its own. */
  public Audience(String url, int size) throws JMSException {
    for (int i = 0; i < size; i++) {
      sessions.add(clients.session(url, "member-" + i));
    }
  }

  public void arrive(String topic, long meanLifeMillis, long meanPauseMillis) {
    Random seeds = new Random(1);
    for (Session session : sessions) {
      Random random = new Random(seeds.nextLong());
      threads.add(
          Threads.start(
              "member",
              () -> {
                while (!over) {
                  MILLISECONDS.sleep(random.nextLong(2 * meanPauseMillis));
                  visit(
                      session, topic, (long) (random.nextExponential() * (double) meanLifeMillis));
                }
              }));
    }
  }

  /** The messages that they have got. */
  public long received() {
    return received.get();
  }

  /** The time that they have been subscribed, added up. */
  public synchronized double seatSeconds() {
    seat(0);
    return seatNanos / 1e9;
  }

  @Override
  public void close() {
    over = true;
    threads.forEach(Thread::interrupt);
    clients.close();
  }

  private void visit(Session session, String topic, long millis) throws InterruptedException {
    try (MessageConsumer consumer = session.createConsumer(session.createTopic(topic))) {
      AtomicBoolean present = new AtomicBoolean(true);
      consumer.setMessageListener(message -> received.addAndGet(present.get() ? 1 : 0));
      seat(1);
      MILLISECONDS.sleep(millis);
      present.set(false);
      seat(-1);
    } catch (JMSException | RuntimeException failure) {
      if (!over && !String.valueOf(failure.getMessage()).contains("subscriber cap")) {
        throw new IllegalStateException(failure);
      }
    }
  }

  private synchronized void seat(int change) {
    long now = System.nanoTime();
    seatNanos += (double) seated * (double) (now - countedNanos);
    countedNanos = now;
    seated += change;
  }
}
