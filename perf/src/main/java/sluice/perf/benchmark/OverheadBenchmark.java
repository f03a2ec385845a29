package sluice.perf.benchmark;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * The rate of 200-byte messages with 50 policies and capacity to spare, over the stock broker's.
 * Two brokers run side by side and take the load in short alternating rounds, so that the machine's
 * drift meets both. Fresh pairs average out the luck of each JVM's compiler.
 */
public final class OverheadBenchmark {
  private static final int PAIRS = 5;
  private static final int WARM_UP_ROUNDS = 8;
  private static final int ROUNDS = 12;
  private static final int MESSAGES_A_ROUND = 25_000;
  private static final int BATCH = 500;
  private static final int BATCHES_IN_FLIGHT = 4;

  private OverheadBenchmark() {}

  /** Fifty policies of mixed kinds. Two match the load, and one of those has a selector. */
  static String fiftyPolicies() {
    StringBuilder policy =
        new StringBuilder(
            """
            capacity: {dispatch: 10 GB/s}
            policies:
              - {when: {destination: load.>}, importance: low, limit: {bandwidth: 5 GB/s}}
              - {when: {destination: load.>, selector: "kind = 'urgent'"}, importance: high}
            """);
    for (int i = 0; i < 16; i++) {
      policy.append("  - {when: {destination: team%d.>}, importance: %d}\n".formatted(i, i % 10));
      policy.append(
          "  - {when: {user: app%d-*}, limit: {rate: 1000/s, per: client}}\n".formatted(i));
      policy.append(
          "  - {when: {queue: /jobs%d\\..*/, selector: size > %d}, importance: low}\n"
              .formatted(i, i));
    }
    return policy.toString();
  }

  public static void run() throws Exception {
    Table table =
        new Table(
            "Overhead with 50 policies: median (range) of " + PAIRS + " pairs of brokers",
            "destination",
            "stock, messages/s",
            "Sluice, messages/s",
            "ratio");
    for (String kind : List.of("queue", "topic")) {
      List<double[]> pairs = new ArrayList<>();
      for (int pair = 0; pair < PAIRS; pair++) {
        pairs.add(measurePair(fiftyPolicies(), kind + "://load.test", 1));
      }
      table.row(
          kind,
          Table.spread(pairs.stream().map(rates -> rates[0]).toList(), 0),
          Table.spread(pairs.stream().map(rates -> rates[1]).toList(), 0),
          Table.spread(pairs.stream().map(rates -> rates[1] / rates[0]).toList(), 3));
    }
    table.print();
  }

  /** The rates of a stock broker and of one with the policy, through that many consumers. */
  static double[] measurePair(String policy, String destination, int consumers) throws Exception {
    try (Broker stock = Brokers.stock().start();
        Broker managed = Brokers.withPolicy(policy).start();
        Clients clients = new Clients()) {
      List<Load> loads =
          List.of(
              new Load(clients, stock, destination, consumers),
              new Load(clients, managed, destination, consumers));
      double[] seconds = new double[2];
      for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
        for (int turn = 0; turn < 2; turn++) {
          int which = (round + turn) & 1;
          double took = loads.get(which).round();
          seconds[which] += round < 0 ? 0 : took;
        }
      }
      Brokers.requireNoFault(managed);
      return Arrays.stream(seconds).map(total -> ROUNDS * MESSAGES_A_ROUND / total).toArray();
    }
  }

  /** One producer and its consumers, with few enough messages under way that no backlog forms. */
  private static final class Load {
    private final Semaphore batches = new Semaphore(BATCHES_IN_FLIGHT);
    private final MessageProducer producer;
    private final BytesMessage message;
    private final AtomicInteger received = new AtomicInteger();

    Load(Clients clients, Broker broker, String destination, int consumers) throws JMSException {
      int deliveries = BATCH * (destination.startsWith("topic") ? consumers : 1);
      for (int i = 0; i < consumers; i++) {
        clients
            .consumer(broker.nativeUrl(), "consumer-" + i, destination)
            .setMessageListener(
                any -> {
                  if (received.incrementAndGet() % deliveries == 0) {
                    batches.release();
                  }
                });
      }
      Session session = clients.session(broker.nativeUrl(), "producer");
      producer = session.createProducer(Clients.destination(session, destination));
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      message = session.createBytesMessage();
      message.writeBytes(new byte[200]);
      message.setStringProperty("kind", "routine");
    }

    double round() throws JMSException, InterruptedException {
      long start = System.nanoTime();
      for (int sent = 0; sent < MESSAGES_A_ROUND; sent++) {
        if (sent % BATCH == 0) {
          batches.acquire();
        }
        producer.send(message);
      }
      batches.acquire(BATCHES_IN_FLIGHT);
      batches.release(BATCHES_IN_FLIGHT);
      return (double) (System.nanoTime() - start) / 1e9;
    }
  }
}
