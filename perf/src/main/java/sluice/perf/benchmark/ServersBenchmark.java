package sluice.perf.benchmark;

import java.nio.file.Path;
import java.util.List;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;
import sluice.testbed.server.ApplicationServer;
import sluice.testbed.server.BeanRun;
import sluice.testbed.server.ServerKind;

/** A throttled message-driven bean, and alerts for another bean beside it, in each server. */
public final class ServersBenchmark {
  private static final String POLICY =
      """
      policies:
        - {when: {queue: jobs}, limit: {rate: %s, burst: 1}}
        - {when: {queue: alerts}, importance: critical}
      """;
  private static final int ALERTS = 100;
  private static final long ALERT_GAP_NANOS = 40_000_000;

  private ServersBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Message-driven beans, with a transaction timeout of 2 s",
            "server",
            "runs of 10 jobs at 1/s",
            "their rate",
            "slowest of 100 alerts, no limit, ms",
            "beside 300 jobs at 10/s, ms");
    for (ServerKind kind : ServerKind.values()) {
      if (kind.isUnpacked()) {
        measure(table, kind.name(), server(kind));
      } else {
        System.out.println(kind + " is left out; a build with -Pfull unpacks it");
      }
    }
    measureWithStockBroker(table, ServerKind.WILDFLY_39, BrokerKind.ARTEMIS_2_56);
    measureWithStockBroker(table, ServerKind.TOMEE_8, BrokerKind.CLASSIC_5);
    table.print();
  }

  private static void measureWithStockBroker(Table table, ServerKind kind, BrokerKind remote)
      throws Exception {
    if (kind.isUnpacked()) {
      try (Broker broker = new Broker(remote, Jvm.ownHome()).withoutAgent().start()) {
        measure(table, kind + " on a stock " + remote, server(kind).withBroker(broker));
      }
    }
  }

  private static ApplicationServer server(ServerKind kind) throws Exception {
    return new ApplicationServer(kind, Path.of(System.getProperty("java.io.tmpdir")))
        .withTransactionTimeout(2)
        .withPolicy("policies: []");
  }

  private static void measure(Table table, String name, ApplicationServer server) throws Exception {
    try (server) {
      server.start();
      double unlimited = slowestAlertMillis(server, 0);

      server.reload(POLICY.formatted("1/s"));
      server.send("jobs", 0, 10, "reply");
      server.await("ten results", () -> since(server, "results", 0).size() >= 10);
      List<BeanRun> jobs = since(server, "jobs", 0);
      double seconds = (jobs.get(jobs.size() - 1).startNanos - jobs.get(0).startNanos) / 1e9;

      server.reload(POLICY.formatted("10/s"));
      server.send("jobs", 1000, 300);
      table.row(
          name,
          String.valueOf(jobs.size()),
          Table.number((jobs.size() - 1) / seconds, 2),
          Table.number(unlimited, 0),
          Table.number(slowestAlertMillis(server, 1000), 0));
    }
  }

  private static double slowestAlertMillis(ApplicationServer server, int first) throws Exception {
    long start = System.nanoTime();
    for (int i = 0; i < ALERTS; i++) {
      Threads.sleepUntil(start + i * ALERT_GAP_NANOS);
      server.send("alerts", first + i, 1);
    }
    server.await("the alerts", () -> since(server, "alerts", first).size() >= ALERTS);
    return since(server, "alerts", first).stream()
            .mapToLong(run -> run.latencyNanos)
            .max()
            .orElseThrow()
        / 1e6;
  }

  private static List<BeanRun> since(ApplicationServer server, String queue, int first)
      throws Exception {
    return server.runs(queue).stream().filter(run -> run.id >= first).toList();
  }
}
