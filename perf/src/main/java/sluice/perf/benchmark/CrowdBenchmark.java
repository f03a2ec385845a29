package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * More and more subscribers of one topic, on 100 connections, all of which wait for their turns.
 */
public final class CrowdBenchmark {
  private static final int CONNECTIONS = 100;
  private static final int PER_SECOND = 3000;
  private static final int WARM_UP_DELIVERIES = 40_000;
  private static final int DELIVERIES = 20_000;
  private static final String POLICY = "policies: [{when: {topic: crowd}, limit: {rate: %s}}]";

  private record Result(double schedulerMicros, double allMicros, long heapBytes) {}

  private CrowdBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Subscribers under overload, at " + PER_SECOND + " deliveries a second: one run each",
            "subscribers",
            "scheduler's CPU a message, µs",
            "with the wake threads', µs",
            "heap for each further subscriber, over stock, B");
    int fewer = 0;
    long heapOfFewer = 0;
    for (int subscribers : List.of(100, 1000, 10_000)) {
      Result managed = managed(subscribers);
      long heap = managed.heapBytes() - stockHeap(subscribers);
      table.row(
          Table.number(subscribers, 0),
          Table.number(managed.schedulerMicros(), 1),
          Table.number(managed.allMicros(), 1),
          fewer == 0 ? "" : Table.number((double) (heap - heapOfFewer) / (subscribers - fewer), 0));
      fewer = subscribers;
      heapOfFewer = heap;
    }
    table.print();
  }

  private static Result managed(int subscribers) throws Exception {
    try (Broker broker = Brokers.withPolicy(POLICY.formatted(PER_SECOND + "/s")).start();
        Clients clients = new Clients()) {
      Crowd crowd = new Crowd(clients, broker, subscribers);
      crowd.publish(WARM_UP_DELIVERIES + DELIVERIES + 10_000);
      crowd.await(WARM_UP_DELIVERIES);
      long scheduler = -Usage.cpuNanos(broker.jvm(), "sluice-sched");
      long all = -Usage.cpuNanos(broker.jvm(), "sluice-");
      long messages = -crowd.received.get();
      crowd.await(WARM_UP_DELIVERIES + DELIVERIES);
      scheduler += Usage.cpuNanos(broker.jvm(), "sluice-sched");
      all += Usage.cpuNanos(broker.jvm(), "sluice-");
      messages += crowd.received.get();

      // The heap is taken while one message waits for each of them.
      crowd.await(crowd.published);
      broker.reload(POLICY.formatted("1/s"));
      crowd.publish(subscribers);
      SECONDS.sleep(2);
      Brokers.requireNoFault(broker);
      return new Result(
          (double) scheduler / 1e3 / (double) messages,
          (double) all / 1e3 / (double) messages,
          Usage.heapBytes(broker.jvm()));
    }
  }

  private static long stockHeap(int subscribers) throws Exception {
    try (Broker broker = Brokers.stock().start();
        Clients clients = new Clients()) {
      Crowd crowd = new Crowd(clients, broker, subscribers);
      crowd.publish(WARM_UP_DELIVERIES + DELIVERIES + 10_000);
      crowd.await(crowd.published);
      SECONDS.sleep(1);
      return Usage.heapBytes(broker.jvm());
    }
  }

  private static final class Crowd {
    final AtomicLong received = new AtomicLong();
    long published;
    private final int subscribers;
    private final MessageProducer producer;
    private final BytesMessage message;

    Crowd(Clients clients, Broker broker, int subscribers) throws JMSException {
      this.subscribers = subscribers;
      List<Session> sessions = new ArrayList<>();
      for (int i = 0; i < CONNECTIONS; i++) {
        Connection connection = clients.connect(broker.nativeUrl(), null);
        sessions.add(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
      }
      for (int i = 0; i < subscribers; i++) {
        Session session = sessions.get(i % CONNECTIONS);
        session
            .createConsumer(session.createTopic("crowd"))
            .setMessageListener(any -> received.incrementAndGet());
      }
      Session session = clients.session(broker.nativeUrl(), null);
      producer = session.createProducer(session.createTopic("crowd"));
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      message = session.createBytesMessage();
      message.writeBytes(new byte[200]);
    }

    void publish(int deliveries) throws JMSException {
      for (int i = 0; i < deliveries / subscribers; i++) {
        producer.send(message);
        published += subscribers;
      }
    }

    void await(long deliveries) throws InterruptedException {
      while (received.get() < deliveries) {
        MILLISECONDS.sleep(20);
      }
    }
  }
}
