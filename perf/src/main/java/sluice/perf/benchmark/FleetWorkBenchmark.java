package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import jakarta.jms.DeliveryMode;
import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.Jobs;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Clients;
import sluice.testbed.Cluster;

/** Three brokers of a fleet that share a limit, or the work of one queue. */
public final class FleetWorkBenchmark {
  private static final int LIMIT = 20;
  private static final int SETTLE_SECONDS = 5;
  private static final int RUN_SECONDS = 10;
  private static final int JOBS = 2000;

  private FleetWorkBenchmark() {}

  public static void runWithLimit() throws Exception {
    Table table =
        new Table(
            "A fleet limit of " + LIMIT + " a second, " + Brokers.name(),
            "demand",
            "rate from " + SETTLE_SECONDS + " s on, % of the limit",
            "most in any second");
    Reception all = new Reception();
    try (Cluster cluster = Cluster.mesh(Brokers.kind(), ClusterBenchmark.brokers(3))) {
      cluster
          .withPolicy(
              cluster.fleet()
                  + "policies: [{when: {queue: jobs.*}, limit: {rate: "
                  + LIMIT
                  + "/s, scope: fleet}}]")
          .start();
      try (Clients clients = new Clients()) {
        for (int at = 0; at < 3; at++) {
          Jobs.fill(
              clients.connect(cluster.broker(at).nativeUrl(), null),
              "jobs.b" + at,
              1000,
              100,
              DeliveryMode.PERSISTENT,
              Jobs.UNTOUCHED);
        }
      }
      SECONDS.sleep(SETTLE_SECONDS); // The agents meet.
      phase(table, "all at one broker", cluster, all, List.of(1));
      phase(table, "moved to another", cluster, all, List.of(2));
      phase(table, "spread over three", cluster, all, List.of(0, 1, 2));
      cluster.brokers().forEach(Brokers::requireNoFault);
    }
    table.print();
  }

  /** A burst at a broker with no worker, or with the fast one. */
  public static void runWithUnequalWorkers() throws Exception {
    Table table =
        new Table(
            JOBS + " jobs for a worker of 5 ms and one of 25 ms on two brokers, " + Brokers.name(),
            "setup",
            "sent to",
            "done by the fast worker",
            "seconds");
    for (int sentTo : List.of(1, 0)) {
      for (boolean managed : List.of(false, true)) {
        try (Cluster cluster = Cluster.mesh(Brokers.kind(), ClusterBenchmark.brokers(3));
            Clients clients = new Clients()) {
          if (managed) {
            cluster.withPolicy(cluster.fleet() + "policies: [{when: {queue: jobs}, window: auto}]");
          }
          cluster.start();
          Reception fast = new Reception();
          Reception slow = new Reception();
          ClusterBenchmark.listen(clients, cluster.broker(1), "jobs", fast, 5);
          ClusterBenchmark.listen(clients, cluster.broker(2), "jobs", slow, 25);
          cluster.awaitConsumers(sentTo, "jobs", 2);
          SECONDS.sleep(managed ? SETTLE_SECONDS : 1);
          long start = System.nanoTime();
          Jobs.fill(
              clients.connect(cluster.broker(sentTo).nativeUrl(), null),
              "jobs",
              JOBS,
              1000,
              DeliveryMode.PERSISTENT,
              Jobs.UNTOUCHED);
          while (fast.received() + slow.received() < JOBS
              && System.nanoTime() - start < SECONDS.toNanos(60)) {
            MILLISECONDS.sleep(20);
          }
          cluster.brokers().forEach(Brokers::requireNoFault);
          table.row(
              managed ? "Sluice" : "stock",
              sentTo == 0 ? "a third broker" : "the fast worker's broker",
              fast.received() + " of " + (fast.received() + slow.received()),
              Table.number((double) (System.nanoTime() - start) / 1e9, 1));
        }
      }
    }
    table.print();
  }

  private static void phase(
      Table table, String name, Cluster cluster, Reception all, List<Integer> busy)
      throws Exception {
    long begin = System.nanoTime();
    long from = begin + SECONDS.toNanos(SETTLE_SECONDS);
    long until = from + SECONDS.toNanos(RUN_SECONDS);
    try (Clients clients = new Clients()) {
      for (int at : busy) {
        ClusterBenchmark.listen(clients, cluster.broker(at), "jobs.b" + at, all, 0);
      }
      SECONDS.sleep(SETTLE_SECONDS + RUN_SECONDS);
    }
    long[] times = all.arrivals().stream().mapToLong(Reception.Arrival::nanos).sorted().toArray();
    int most = 0;
    int measured = 0;
    for (int first = 0, last = 0; last < times.length; last++) {
      while (times[last] - times[first] >= SECONDS.toNanos(1)) {
        first++;
      }
      most = times[last] > begin ? Math.max(most, last - first + 1) : 0;
      measured += times[last] >= from && times[last] < until ? 1 : 0;
    }
    table.row(name, Table.number(100.0 * measured / RUN_SECONDS / LIMIT, 1), String.valueOf(most));
  }
}
