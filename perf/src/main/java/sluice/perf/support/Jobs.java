package sluice.perf.support;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.nio.ByteBuffer;
import sluice.testbed.Threads;

/**
 * Persistent or plain jobs for a queue. Each body starts with the time at which the job was due.
 */
public final class Jobs {
  private static final int PER_COMMIT = 500;

  /** Changes a job before it is sent. */
  public interface Touch {
    void apply(Message job, int number) throws JMSException;
  }

  public static final Touch UNTOUCHED = (job, number) -> {};

  private Jobs() {}

  /** Builds a backlog, in transactions. Each job has its number in the property {@code number}. */
  public static void fill(
      Connection connection, String queue, int count, int bytes, int deliveryMode, Touch touch)
      throws JMSException {
    try (Session session = connection.createSession(true, Session.SESSION_TRANSACTED)) {
      MessageProducer producer = session.createProducer(session.createQueue(queue));
      for (int number = 0; number < count; number++) {
        Message job = create(session, bytes, System.nanoTime());
        job.setIntProperty("number", number);
        touch.apply(job, number);
        producer.send(job, deliveryMode, job.getJMSPriority(), 0);
        if (number % PER_COMMIT == 0) {
          session.commit();
        }
      }
      session.commit();
    }
  }

  public static Message create(Session session, int bytes, long dueNanos) throws JMSException {
    BytesMessage job = session.createBytesMessage();
    job.writeBytes(ByteBuffer.allocate(bytes).putLong(dueNanos).array());
    job.setJMSPriority(Message.DEFAULT_PRIORITY);
    return job;
  }

  public static long ageNanos(Message job) throws JMSException {
    return System.nanoTime() - ((BytesMessage) job).readLong();
  }

  public static Message next(MessageConsumer consumer) throws JMSException {
    return requireNonNull(consumer.receive(30_000), "no job came");
  }

  /** Stands for work that waits on something else, and so leaves the cores to the broker. */
  public static void work(long millis) {
    Threads.sleepUntil(System.nanoTime() + MILLISECONDS.toNanos(millis));
  }
}
