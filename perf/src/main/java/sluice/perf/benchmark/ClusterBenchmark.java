package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Cluster;
import sluice.testbed.Threads;

/** Important messages that cross one or two links between brokers. */
public final class ClusterBenchmark {
  private static final double LINK_BYTES_PER_SECOND = 1e6;
  private static final int BULK_BYTES = 16_000;
  private static final int BYTES = 1000;
  private static final int BACKLOG = 5000;
  private static final int WORK_MILLIS = 5;
  private static final long PERIOD_NANOS = MILLISECONDS.toNanos(47);
  private static final int WARM_UP_SECONDS = 5;
  private static final int RUN_SECONDS = 10;

  private static final String THIN_LINK =
      """
      links: {wan: {when: {bridge: %s}, dispatch: 930 KB/s}}
      policies: [{when: {queue: alerts}, importance: critical}]
      """
          .formatted(Cluster.BRIDGES);

  private static final String BY_LOGIN =
      """
      peers: {remote: 127.0.0.1}
      policies: [{when: {operation: publish, user: vip}, importance: high}]
      """;

  private ClusterBenchmark() {}

  /** Each link carries 1 MB/s, and bulk offers three times that. */
  public static void runOnThinLink() throws Exception {
    Table table =
        new Table(
            "A thin link between brokers, " + Brokers.name(),
            "setup",
            "alerts arrived, %",
            "their p50, ms",
            "their p99, ms",
            "payload, % of the link");
    thinLink(table, "stock, one hop", chain(1));
    thinLink(table, "Sluice, one hop", chain(1).withPolicy(THIN_LINK));
    thinLink(table, "Sluice, two hops", chain(2).withPolicy(THIN_LINK));
    table.print();
  }

  /** The worker is on the last broker, and a job is urgent by its producer's login. */
  public static void runWithBacklog() throws Exception {
    Table table =
        new Table(
            "A worker on another broker, " + BACKLOG + " jobs behind, " + Brokers.name(),
            "setup",
            "urgent arrived, %",
            "their p50, ms",
            "their p99, ms");
    backlog(table, "stock, one hop", chain(1));
    backlog(table, "Sluice, one hop", chain(1).withPolicy(BY_LOGIN));
    backlog(table, "Sluice, two hops", chain(2).withPolicy(BY_LOGIN));
    table.print();
  }

  static List<Broker> brokers(int count) throws IOException {
    List<Broker> brokers = new ArrayList<>();
    while (brokers.size() < count) {
      brokers.add(Brokers.stock().with("persistent", true));
    }
    return brokers;
  }

  private static Cluster chain(int hops) throws IOException {
    return Cluster.chain(Brokers.kind(), brokers(hops + 1));
  }

  private static void thinLink(Table table, String setup, Cluster unstarted) throws Exception {
    try (Cluster cluster = unstarted.start();
        Clients clients = new Clients()) {
      int last = cluster.brokers().size() - 1;
      Reception alerts = new Reception();
      Reception bulk = new Reception();
      listen(clients, cluster.broker(last), "alerts", alerts, 0);
      listen(clients, cluster.broker(last), "bulk", bulk, 0);
      cluster.awaitConsumers(0, "alerts", 1);
      cluster.awaitConsumers(0, "bulk", 1);
      for (int to = 1; to <= last; to++) {
        cluster.wayTo(to).throttle(LINK_BYTES_PER_SECOND);
      }
      long from = System.nanoTime() + SECONDS.toNanos(WARM_UP_SECONDS);
      long until = from + SECONDS.toNanos(RUN_SECONDS);
      String url = cluster.broker(0).nativeUrl();
      Session flood = clients.session(url, null);
      long bulkPeriod = (long) (1e9 * BULK_BYTES / (3 * LINK_BYTES_PER_SECOND));
      Thread flooding =
          Threads.start(
              "bulk",
              () ->
                  send(
                      flood,
                      "bulk",
                      BULK_BYTES,
                      DeliveryMode.NON_PERSISTENT,
                      bulkPeriod,
                      from,
                      until));
      int sent =
          send(
              clients.session(url, null),
              "alerts",
              BYTES,
              DeliveryMode.NON_PERSISTENT,
              PERIOD_NANOS,
              from,
              until);
      flooding.join();
      SECONDS.sleep(1);
      cluster.brokers().forEach(Brokers::requireNoFault);
      double payload = (double) (alerts.bytesBetween(from, until) + bulk.bytesBetween(from, until));
      double[] latencies = alerts.latenciesOfThoseDue(from, until);
      table.row(
          setup,
          percent(latencies, sent),
          Table.number(Reception.percentile(latencies, sent, 50), 1),
          Table.number(Reception.percentile(latencies, sent, 99), 1),
          Table.number(100 * payload / RUN_SECONDS / LINK_BYTES_PER_SECOND, 1));
    }
  }

  private static void backlog(Table table, String setup, Cluster unstarted) throws Exception {
    try (Cluster cluster = unstarted.start();
        Clients clients = new Clients()) {
      Reception all = new Reception();
      Broker far = cluster.broker(cluster.brokers().size() - 1);
      listen(clients, far, "jobs", all, WORK_MILLIS);
      cluster.awaitConsumers(0, "jobs", 1);
      String url = cluster.broker(0).nativeUrl();
      // The worker does 200 a second, so it is at least the backlog behind until the end.
      int routine = BACKLOG + (WARM_UP_SECONDS + RUN_SECONDS + 5) * 1000 / WORK_MILLIS;
      Jobs.fill(
          clients.connect(url, "batch"),
          "jobs",
          routine,
          BYTES,
          DeliveryMode.PERSISTENT,
          Jobs.UNTOUCHED);
      while (far.count("jobs") < BACKLOG) {
        MILLISECONDS.sleep(100);
      }
      long from = System.nanoTime() + SECONDS.toNanos(WARM_UP_SECONDS);
      long until = from + SECONDS.toNanos(RUN_SECONDS);
      int sent =
          send(
              clients.session(url, "vip"),
              "jobs",
              BYTES,
              DeliveryMode.PERSISTENT,
              PERIOD_NANOS,
              from,
              until);
      SECONDS.sleep(1);
      cluster.brokers().forEach(Brokers::requireNoFault);
      double[] latencies = all.latenciesOfThoseDue(from, until);
      table.row(
          setup,
          percent(latencies, sent),
          Table.number(Reception.percentile(latencies, sent, 50), 1),
          Table.number(Reception.percentile(latencies, sent, 99), 1));
    }
  }

  private static String percent(double[] latencies, int sent) {
    return Table.number(100.0 * latencies.length / sent, 0);
  }

  static void listen(Clients clients, Broker broker, String queue, Reception into, int workMillis)
      throws JMSException {
    clients
        .consumer(broker.nativeUrl(), null, "queue://" + queue)
        .setMessageListener(
            message -> {
              try {
                into.record(Jobs.ageNanos(message), 0, ((BytesMessage) message).getBodyLength());
              } catch (JMSException e) {
                throw new IllegalStateException(e);
              }
              Jobs.work(workMillis);
            });
  }

  /** Sends from now on, and returns how many were due in the given span. */
  private static int send(
      Session session, String queue, int bytes, int mode, long periodNanos, long from, long until)
      throws JMSException {
    MessageProducer producer = session.createProducer(session.createQueue(queue));
    producer.setDeliveryMode(mode);
    int measured = 0;
    for (long due = System.nanoTime(); due < until; due += periodNanos) {
      Threads.sleepUntil(due);
      producer.send(Jobs.create(session, bytes, due));
      measured += due >= from ? 1 : 0;
    }
    return measured;
  }
}
