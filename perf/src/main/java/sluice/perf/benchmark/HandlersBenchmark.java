package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.perf.application.Listeners;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Three listeners of different importance that share one core, in an application with the agent.
 */
public final class HandlersBenchmark {
  private static final List<String> ONE_CORE = List.of("taskset", "--cpu-list", "0");
  private static final List<Integer> EQUAL_COSTS = List.of(33, 33, 33);
  private static final List<Double> WEIGHTS = List.of(128.0, 16.0, 2.0);
  private static final int CLASSES = Listeners.QUEUES.size();
  private static final int OFFERED_PER_SECOND = 20;
  private static final int WARM_UP_SECONDS = 5;
  private static final int RUNS = 3;
  private static final int RUN_SECONDS = 20;

  /** With equal costs, {@code low} gets some 25 messages in this time. */
  private static final int SHARES_SECONDS = 60;

  private static final String WEIGHTED =
      """
      capacity: {handlers: 1}
      policies:
        - {when: {queue: high}, importance: high}
        - {when: {queue: low}, importance: low}
      """;
  private static final String STRICT = WEIGHTED + "scheduling: {strategy: strict}";

  private HandlersBenchmark() {}

  public static void runStrict() throws Exception {
    List<double[]> stock = new ArrayList<>();
    List<double[]> managed = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      stock.add(perSecond(null, EQUAL_COSTS, RUN_SECONDS, HandlersBenchmark::offer));
      managed.add(perSecond(STRICT, EQUAL_COSTS, RUN_SECONDS, HandlersBenchmark::offer));
    }
    Table table =
        new Table(
            "Messages handled a second, of 20 offered to each: median (range) of " + RUNS + " runs",
            "setup",
            "high",
            "medium",
            "low",
            "total");
    table.row(rates("stock", stock));
    table.row(rates("handlers: 1, strict", managed));
    table.print();
  }

  public static void runWeighted() throws Exception {
    Table table =
        new Table(
            "Share of handler time with all backlogged, in % (off its weight by %): one run each",
            "ms a message", "high", "medium", "low", "core in listeners, %");
    double allWeights = WEIGHTS.stream().mapToDouble(weight -> weight).sum();
    for (List<Integer> costs : List.of(EQUAL_COSTS, List.of(5, 33, 15), List.of(33, 10, 3))) {
      double[] nanos =
          Arrays.copyOfRange(
              perSecond(WEIGHTED, costs, SHARES_SECONDS, session -> fill(session, costs)),
              CLASSES,
              2 * CLASSES);
      double busy = Arrays.stream(nanos).sum();
      List<String> row = new ArrayList<>(List.of(costs.toString()));
      for (int i = 0; i < CLASSES; i++) {
        double share = nanos[i] / busy;
        row.add(
            Table.number(100 * share, 2)
                + " ("
                + Table.number(100 * share * allWeights / WEIGHTS.get(i) - 100, 1)
                + ")");
      }
      row.add(Table.number(busy / 1e7, 1));
      table.row(row.toArray(String[]::new));
    }
    table.print();
  }

  /** Each listener's messages, and then each one's nanoseconds. */
  private static double[] perSecond(
      @Nullable String policy, List<Integer> costs, int seconds, Load load) throws Exception {
    try (Broker broker = Brokers.stock().start();
        ApplicationJvm application =
            new ApplicationJvm(
                policy,
                ONE_CORE,
                Listeners.class,
                broker.nativeUrl(),
                costs.get(0),
                costs.get(1),
                costs.get(2));
        Clients clients = new Clients()) {
      application.firstAnswer();
      Session session = clients.session(broker.nativeUrl(), null);
      Thread sender = Threads.start("load", () -> load.send(session));
      SECONDS.sleep(WARM_UP_SECONDS);
      double[] before = application.ask();
      SECONDS.sleep(seconds);
      double[] after = application.ask();
      sender.join();
      return IntStream.range(1, after.length)
          .mapToDouble(i -> (after[i] - before[i]) / (after[0] - before[0]))
          .toArray();
    }
  }

  private static void offer(Session session) throws JMSException {
    MessageProducer producer = nonPersistent(session);
    long start = System.nanoTime();
    for (int i = 0; i < (WARM_UP_SECONDS + RUN_SECONDS + 1) * OFFERED_PER_SECOND; i++) {
      Threads.sleepUntil(start + SECONDS.toNanos(i) / OFFERED_PER_SECOND);
      for (String queue : Listeners.QUEUES) {
        producer.send(session.createQueue(queue), session.createMessage());
      }
    }
  }

  /** Gives each listener more than it could handle if it had the core to itself. */
  private static void fill(Session session, List<Integer> costs) throws JMSException {
    MessageProducer producer = nonPersistent(session);
    long millis = SECONDS.toMillis(WARM_UP_SECONDS + SHARES_SECONDS + 1);
    for (long at = 0; at < millis; at++) {
      for (int i = 0; i < CLASSES; i++) {
        if (at % costs.get(i) == 0) {
          producer.send(session.createQueue(Listeners.QUEUES.get(i)), session.createMessage());
        }
      }
    }
  }

  private static MessageProducer nonPersistent(Session session) throws JMSException {
    MessageProducer producer = session.createProducer(null);
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    return producer;
  }

  private static String[] rates(String setup, List<double[]> runs) {
    List<String> row = new ArrayList<>(List.of(setup));
    IntStream.range(0, CLASSES)
        .forEach(i -> row.add(Table.spread(runs.stream().map(run -> run[i]).toList(), 1)));
    row.add(
        Table.spread(runs.stream().map(run -> Arrays.stream(run, 0, CLASSES).sum()).toList(), 1));
    return row.toArray(String[]::new);
  }

  private interface Load {
    void send(Session session) throws JMSException;
  }
}
