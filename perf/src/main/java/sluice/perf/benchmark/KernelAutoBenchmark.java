package sluice.perf.benchmark;

import static sluice.perf.benchmark.ThinLinkBenchmark.ALERTS;
import static sluice.perf.benchmark.ThinLinkBenchmark.BULK;

import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.KernelLink;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;

/** The thin-link workload under {@code dispatch: auto}, on a link that the kernel shapes. */
public final class KernelAutoBenchmark {
  private static final int RUNS = 10;
  private static final int SECONDS = 44;
  private static final String POLICY =
      "capacity: {dispatch: %s}\npolicies: [{when: {topic: alerts}, importance: critical}]";

  private KernelAutoBenchmark() {}

  public static void run() throws Exception {
    KernelLink.create();
    Table table =
        new Table(
            "dispatch: auto on the kernel link, " + Brokers.name() + ": a row for each run",
            "dispatch",
            "alerts arrived, %",
            "their p50, ms",
            "p99, ms",
            "slowest, ms",
            "payload, % of the link");
    once(table, "930 KB/s");
    for (int run = 0; run < RUNS; run++) {
      once(table, "auto");
    }
    table.print();
  }

  private static void once(Table table, String rate) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker =
            Brokers.withPolicy(POLICY.formatted(rate)).with("memory", 1 << 28).start()) {
      for (int i = 0; i < ThinLinkBenchmark.SUBSCRIBERS; i++) {
        exercise.subscribe(KernelLink.url(broker), "all", "both-" + i, ALERTS, BULK);
      }
      exercise.warmUp(broker.nativeUrl());
      double payload = exercise.run(broker.nativeUrl(), SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      Reception alerts = exercise.reception("all", ALERTS);
      table.row(
          rate,
          Table.number(alerts.percentReceived(), 1),
          Table.number(alerts.latencyMillis(50), 1),
          Table.number(alerts.latencyMillis(99), 1),
          Table.number(alerts.latencyMillis(100), 1),
          Table.number(100 * payload / ThinLinkBenchmark.LINK_BYTES_PER_SECOND, 1));
    }
  }
}
