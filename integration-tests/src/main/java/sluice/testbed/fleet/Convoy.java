package sluice.testbed.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Threads;

/** A steady stream of numbered, persistent messages through one queue, with an account of each. */
public final class Convoy {
  public final String queue;
  private final List<long[]> arrivals = new ArrayList<>();
  private final Thread sender;
  private volatile boolean stopped;
  private volatile int sent;
  private volatile @Nullable JMSException failure;

  /**
   * Each message is sent when it is due, or once the one before has been answered, and is timed
   * from then.
   */
  public Convoy(Connection from, Connection to, String queue, int perSecond, int bytes)
      throws JMSException {
    this(from, queue, to, queue, perSecond, bytes);
  }

  /** For messages that a bridge takes from one queue to another. */
  Convoy(Connection from, String sentTo, Connection to, String queue, int perSecond, int bytes)
      throws JMSException {
    this.queue = queue;
    Session receiving = to.createSession(false, Session.AUTO_ACKNOWLEDGE);
    receiving.createConsumer(receiving.createQueue(queue)).setMessageListener(this::arrived);
    Session sending = from.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = sending.createProducer(sending.createQueue(sentTo));
    sender =
        Threads.start(
            "convoy",
            () -> {
              try {
                for (long due = System.nanoTime();
                    !stopped;
                    due = Math.max(System.nanoTime(), due + SECONDS.toNanos(1) / perSecond)) {
                  Threads.sleepUntil(due);
                  BytesMessage message = sending.createBytesMessage();
                  message.writeLong(sent);
                  message.writeLong(due);
                  message.writeBytes(new byte[bytes]);
                  producer.send(message);
                  count();
                }
              } catch (JMSException refused) {
                failure = refused;
              }
            });
  }

  /** Throws if a send has failed. */
  public void stop() throws InterruptedException, JMSException {
    stopped = true;
    sender.join();
    JMSException failed = failure;
    if (failed != null) {
      throw failed;
    }
  }

  public int sent() {
    return sent;
  }

  /** With any repeats. */
  public synchronized int received() {
    return arrivals.size();
  }

  /** Those that arrived at least once. */
  public synchronized int distinct() {
    return (int) arrivals.stream().mapToLong(arrival -> arrival[0]).distinct().count();
  }

  /** Of those sent between the two times that have arrived. */
  public synchronized List<Double> latenciesMillis(long fromNanos, long untilNanos) {
    return arrivals.stream()
        .filter(arrival -> arrival[1] - fromNanos >= 0 && arrival[1] - untilNanos < 0)
        .map(arrival -> (double) (arrival[2] - arrival[1]) / 1e6)
        .collect(Collectors.toList());
  }

  @Override
  public String toString() {
    return queue + ": " + distinct() + " of " + sent();
  }

  private synchronized void count() {
    sent++;
  }

  private synchronized void arrived(Message message) {
    try {
      BytesMessage bytes = (BytesMessage) message;
      arrivals.add(new long[] {bytes.readLong(), bytes.readLong(), System.nanoTime()});
    } catch (JMSException unreadable) {
      failure = unreadable;
    }
  }
}
