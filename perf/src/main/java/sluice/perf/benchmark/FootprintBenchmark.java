package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Policies;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * What Sluice adds to a broker's start and to its heap. The heap is read after a full collection,
 * before and after a number of consumers or messages is added, so that fixed costs cancel out.
 */
public final class FootprintBenchmark {
  private static final int PAIRS = 5;
  private static final int CONSUMERS = 1000;
  private static final int SESSIONS = 10;
  private static final int MESSAGES = 50_000;
  private static final int TENANTS = 1000;
  private static final String FAIR = "policies: [{when: {queue: load.>}, fair: {by: tenant}}]";

  /** Each subscriber gets one message, and then waits for its next. */
  private static final String ONE_EACH =
      "policies: [{limit: {rate: 1/h, burst: " + CONSUMERS + ", per: destination}}]";

  private FootprintBenchmark() {}

  public static Table table() {
    return new Table(
        "Added to a broker: median (range) of " + PAIRS + " pairs",
        "broker",
        "start, ms",
        "bytes a waiting subscriber",
        "bytes a message, by importance",
        "under `fair`");
  }

  public static Table fill(Table table) throws Exception {
    String fifty = Policies.fifty();
    table.row(
        Brokers.name(),
        added(
            () -> StartUpBenchmark.millisToReady(Brokers.stock()),
            () -> StartUpBenchmark.millisToReady(Brokers.withPolicy(fifty))),
        added(
            () -> bytesPerConsumer(Brokers.stock()),
            () -> bytesPerConsumer(Brokers.withPolicy(ONE_EACH))),
        added(
            () -> bytesPerMessage(Brokers.stock()),
            () -> bytesPerMessage(Brokers.withPolicy(fifty))),
        added(
            () -> bytesPerMessage(Brokers.stock()),
            () -> bytesPerMessage(Brokers.withPolicy(FAIR))));
    return table;
  }

  private static String added(Callable<Double> stock, Callable<Double> managed) throws Exception {
    List<Double> differences = new ArrayList<>();
    for (int pair = 0; pair < PAIRS; pair++) {
      differences.add(managed.call() - stock.call());
    }
    return Table.spread(differences, 0);
  }

  private static double bytesPerConsumer(Broker unstarted) throws Exception {
    try (Broker broker = unstarted.start();
        Clients clients = new Clients()) {
      subscribe(clients, broker, "load.first");
      long before = Usage.heapBytes(broker.jvm());
      subscribe(clients, broker, "load.second");
      Brokers.requireNoFault(broker);
      return (double) (Usage.heapBytes(broker.jvm()) - before) / CONSUMERS;
    }
  }

  /** Adds subscribers to the topic, waits until each has had a message, and sends another. */
  private static void subscribe(Clients clients, Broker broker, String topic)
      throws JMSException, InterruptedException {
    CountDownLatch left = new CountDownLatch(CONSUMERS);
    for (int i = 0; i < SESSIONS; i++) {
      Session session = clients.session(broker.nativeUrl(), null);
      for (int j = 0; j < CONSUMERS / SESSIONS; j++) {
        session
            .createConsumer(session.createTopic(topic))
            .setMessageListener(any -> left.countDown());
      }
    }
    Session session = clients.session(broker.nativeUrl(), null);
    MessageProducer producer = session.createProducer(session.createTopic(topic));
    producer.send(session.createTextMessage("first"));
    if (!left.await(60, SECONDS)) {
      throw new IllegalStateException(left.getCount() + " subscribers got nothing");
    }
    producer.send(session.createTextMessage("second"));
    MILLISECONDS.sleep(300);
  }

  private static double bytesPerMessage(Broker unstarted) throws Exception {
    try (Broker broker = unstarted.withHeap("2g").with("memory", 1_500_000_000L).start();
        Clients clients = new Clients()) {
      send(clients, broker);
      long before = Usage.heapBytes(broker.jvm());
      send(clients, broker);
      Brokers.requireNoFault(broker);
      return (double) (Usage.heapBytes(broker.jvm()) - before) / MESSAGES;
    }
  }

  private static void send(Clients clients, Broker broker) throws JMSException {
    Jobs.fill(
        clients.connect(broker.nativeUrl(), null),
        "load.test",
        MESSAGES,
        20,
        DeliveryMode.NON_PERSISTENT,
        (job, number) -> job.setIntProperty("tenant", number % TENANTS));
  }
}
