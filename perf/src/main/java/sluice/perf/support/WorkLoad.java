package sluice.perf.support;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Producers and workers on a queue of persistent jobs. A job has its kind in the property {@code
 * kind}, and says how long it takes.
 */
public final class WorkLoad implements AutoCloseable {
  /** A job that has succeeded. */
  public record Done(String kind, long dueNanos, long startNanos, long endNanos) {}

  /** Application code that a worker runs before each job. It may block. */
  public interface Limiter {
    void await(String kind);
  }

  private static final int BYTES = 100;

  private final Broker broker;
  private final String queue;
  private final Set<String> queues = new HashSet<>();
  private final Clients clients = new Clients();
  private final ConcurrentLinkedQueue<Done> done = new ConcurrentLinkedQueue<>();
  private final List<Thread> threads = new ArrayList<>();
  private volatile boolean failing;
  private volatile boolean closed;

  public WorkLoad(Broker broker, String queue) {
    this.broker = broker;
    this.queue = queue;
    queues.add(queue);
  }

  public String queue() {
    return queue;
  }

  public WorkLoad backlog(String kind, int count, int millis) throws JMSException {
    return backlog(kind, count, millis, Jobs.UNTOUCHED);
  }

  public WorkLoad backlog(String kind, int count, int millis, Jobs.Touch touch)
      throws JMSException {
    Jobs.fill(
        clients.connect(broker.nativeUrl(), null),
        queue,
        count,
        BYTES,
        DeliveryMode.PERSISTENT,
        (job, number) -> {
          describe(job, kind, millis);
          touch.apply(job, number);
        });
    return this;
  }

  /** Sends one such job in each period from now on. */
  public WorkLoad feed(String kind, long periodMillis, int millis) throws JMSException {
    return feed(queue, kind, periodMillis, millis, Jobs.UNTOUCHED);
  }

  public WorkLoad feed(String to, String kind, long periodMillis, int millis, Jobs.Touch touch)
      throws JMSException {
    Session session = clients.session(broker.nativeUrl(), null);
    MessageProducer producer = session.createProducer(session.createQueue(to));
    queues.add(to);
    start(
        () -> {
          for (long due = System.nanoTime(); !closed; due += MILLISECONDS.toNanos(periodMillis)) {
            Threads.sleepUntil(due);
            Message job = Jobs.create(session, BYTES, due);
            describe(job, kind, millis);
            touch.apply(job, 0);
            producer.send(job, DeliveryMode.PERSISTENT, job.getJMSPriority(), 0);
          }
        });
    return this;
  }

  /** Starts workers that commit after each job. */
  public WorkLoad workers(int count) throws JMSException {
    for (int i = 0; i < count; i++) {
      Session session =
          clients.connect(broker.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
      start(
          () -> {
            while (!closed) {
              Message job = consumer.receive();
              if (job != null) {
                work(session, job);
              }
            }
          });
    }
    return this;
  }

  /**
   * Starts workers that listen to all those queues, and commit after each job.
   *
   * @param options for the client's URL; empty for its defaults
   * @param from each a queue's name, perhaps followed by {@code where} and a selector
   */
  public WorkLoad listeners(int count, String options, Limiter limiter, String... from)
      throws JMSException {
    for (int i = 0; i < count; i++) {
      Connection connection = clients.connect(broker.nativeUrl() + options, null);
      connection.stop();
      Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
      for (String each : from) {
        String[] parts = each.split(" where ", -1);
        session
            .createConsumer(session.createQueue(parts[0]), parts.length > 1 ? parts[1] : null)
            .setMessageListener(job -> listen(session, limiter, job));
      }
      connection.start();
    }
    return this;
  }

  /** While this is set, the workers roll every job back. */
  public void setFailing(boolean failing) {
    this.failing = failing;
  }

  /** Lets the load warm up and then run, and returns the period that counts. */
  public Period measure(int warmUpSeconds, int seconds) {
    long from = System.nanoTime() + SECONDS.toNanos(warmUpSeconds);
    long until = from + SECONDS.toNanos(seconds);
    Threads.sleepUntil(until + SECONDS.toNanos(1));
    return new Period(List.copyOf(done), from, until);
  }

  public List<Done> done() {
    return List.copyOf(done);
  }

  /** Ends the producers and workers. */
  public void stop() throws InterruptedException {
    closed = true;
    clients.close();
    for (Thread thread : threads) {
      thread.join();
    }
  }

  /** Leaves the broker running, and the queues empty. */
  @Override
  public void close() throws IOException {
    try {
      stop();
      for (String each : queues) {
        broker.purge(each);
      }
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    Brokers.requireNoFault(broker);
  }

  private static void describe(Message job, String kind, int millis) throws JMSException {
    job.setStringProperty("kind", kind);
    job.setIntProperty("millis", millis);
  }

  private void listen(Session session, Limiter limiter, Message job) {
    try {
      if (!closed) { // Classic's close waits for a gap between two calls, which may never come.
        limiter.await(job.getStringProperty("kind"));
        work(session, job);
      }
    } catch (JMSException e) {
      if (!closed) {
        throw new IllegalStateException(e);
      }
    }
  }

  private void work(Session session, Message job) throws JMSException {
    if (failing) {
      session.rollback();
      return;
    }
    long due = System.nanoTime() - Jobs.ageNanos(job);
    long start = System.nanoTime();
    Jobs.work(job.getIntProperty("millis"));
    session.commit();
    done.add(new Done(job.getStringProperty("kind"), due, start, System.nanoTime()));
  }

  private void start(Threads.Work work) {
    threads.add(
        Threads.start(
            queue,
            () -> {
              try {
                work.run();
              } catch (JMSException e) {
                if (!closed) {
                  throw e;
                }
              }
            }));
  }

  /** The figures of a span of time. A job's time includes its commit. */
  public record Period(List<Done> done, long fromNanos, long untilNanos) {
    public double perSecond(String kind) {
      return (double) started().filter(job -> job.kind().equals(kind)).count() * 1e9 / nanos();
    }

    public double percentOfJobs(String kind) {
      return 100.0
          * (double) started().filter(job -> job.kind().equals(kind)).count()
          / (double) started().count();
    }

    public double percentOfTime(String kind) {
      return 100
          * busyNanos(started().filter(job -> job.kind().equals(kind)))
          / busyNanos(started());
    }

    public double percentBusy(int workers) {
      return 100 * busyNanos(started()) / (workers * nanos());
    }

    /** Of the waits for a worker, in ms. A job of the feed that was not done counts as endless. */
    public double waitMillis(String kind, long periodMillis, double percentile) {
      double[] waits =
          done.stream()
              .filter(job -> job.kind().equals(kind) && contains(job.dueNanos()))
              .mapToDouble(job -> (double) (job.startNanos() - job.dueNanos()) / 1e6)
              .sorted()
              .toArray();
      double sent = Math.max(waits.length, Math.floor(nanos() / 1e6 / (double) periodMillis));
      return Reception.percentile(waits, sent, percentile);
    }

    private Stream<Done> started() {
      return done.stream().filter(job -> contains(job.startNanos()));
    }

    private boolean contains(long nanos) {
      return nanos >= fromNanos && nanos < untilNanos;
    }

    private double nanos() {
      return (double) (untilNanos - fromNanos);
    }

    private static double busyNanos(Stream<Done> jobs) {
      return (double) jobs.mapToLong(job -> job.endNanos() - job.startNanos()).sum();
    }
  }
}
