package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.perf.application.SpringContainer;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * Spring's listener container on a thread pool, stock and with as many permits as it has consumers,
 * so that any loss of rate is Sluice's own. It uses Classic's client, which both brokers serve.
 */
public final class SpringContainerBenchmark {
  private static final int RUNS = Integer.getInteger("sluice.runs", 3);
  private static final int WARM_UP_SECONDS = 5;
  private static final int RUN_SECONDS = 5;

  /** More than the consumers can handle in one run. */
  private static final int BACKLOG =
      (WARM_UP_SECONDS + RUN_SECONDS + 2)
          * SpringContainer.CONSUMERS
          * 1000
          / SpringContainer.WORK_MILLIS;

  private static final String HANDLERS = "capacity: {handlers: " + SpringContainer.CONSUMERS + "}";
  private static final String CONCURRENT =
      "policies: [{limit: {concurrent: " + SpringContainer.CONSUMERS + "}}]";

  private SpringContainerBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Messages handled a second by Spring's container: median (range) of " + RUNS + " runs",
            "cache",
            "messages a task",
            "limit",
            "stock",
            "Sluice",
            "ratio");
    try (Broker broker = Brokers.stock().start()) {
      compare(table, broker, "CACHE_CONSUMER", 1, "handlers", HANDLERS);
      compare(table, broker, "CACHE_CONSUMER", 10, "concurrent", CONCURRENT);
      compare(table, broker, "CACHE_NONE", 1, "handlers", HANDLERS);
    }
    table.print();
  }

  private static void compare(
      Table table, Broker broker, String cache, int perTask, String limit, String policy)
      throws Exception {
    List<Double> stock = new ArrayList<>();
    List<Double> managed = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      stock.add(perSecond(broker, null, cache, perTask));
      managed.add(perSecond(broker, policy, cache, perTask));
      ratios.add(managed.get(run) / stock.get(run));
    }
    table.row(
        cache,
        String.valueOf(perTask),
        limit,
        Table.spread(stock, 0),
        Table.spread(managed, 0),
        Table.spread(ratios, 2));
  }

  private static double perSecond(Broker broker, @Nullable String policy, String cache, int perTask)
      throws Exception {
    topUp(broker);
    String url = broker.url() + "?jms.prefetchPolicy.all=" + (cache.equals("CACHE_NONE") ? 1 : 100);
    try (ApplicationJvm application =
        new ApplicationJvm(policy, List.of(), SpringContainer.class, url, cache, perTask)) {
      application.firstAnswer();
      SECONDS.sleep(WARM_UP_SECONDS);
      double[] before = application.ask();
      SECONDS.sleep(RUN_SECONDS);
      double[] after = application.ask();
      return (after[1] - before[1]) / (after[0] - before[0]);
    }
  }

  private static void topUp(Broker broker) throws Exception {
    try (Clients clients = new Clients()) {
      Session session = clients.session(broker.url(), null);
      MessageProducer producer = session.createProducer(session.createQueue(SpringContainer.QUEUE));
      producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
      for (long count = broker.count(SpringContainer.QUEUE); count < BACKLOG; count++) {
        producer.send(session.createMessage());
      }
    }
  }
}
