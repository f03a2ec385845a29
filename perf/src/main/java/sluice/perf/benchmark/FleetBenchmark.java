package sluice.perf.benchmark;

import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.fleet.Drill;
import sluice.testbed.fleet.Field;

/** Each plan of a fleet, on three brokers under load. */
public final class FleetBenchmark {
  private static final long PHASE_MILLIS = 4000;

  private static final int MOVES = 20;

  private interface Trouble {
    Drill in(Drill drill) throws Exception;
  }

  private FleetBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Persistent messages while a plan is only recommended, and after it: one run each",
            "plan",
            "sent",
            "lost",
            "repeated",
            "before: median, ms",
            "p99",
            "after: median, ms",
            "p99");
    boolean artemis = Brokers.kind().isArtemis();
    try (Field field = new Field(Brokers.kind(), Brokers::stock, artemis ? "ssl" : "")) {
      field.start();
      measure(table, field, "move", Drill::move);
      measure(table, field, "split", Drill::split);
      measure(table, field, "drain", Drill::drain);
      if (artemis) {
        measure(table, field, "a client takes TLS", Drill::clientTransport);
      } else {
        measure(table, field, "reroute", Drill::reroute);
      }
      measure(table, field, MOVES + " moves in a row, flat out", drill -> drill.shuttle(MOVES));
    }
    // Of the Classic brokers, only that distribution has the HTTP transport.
    BrokerKind withHttp = artemis ? Brokers.kind() : BrokerKind.CLASSIC_5;
    try (Field field = new Field(withHttp, () -> new Broker(withHttp, Jvm.ownHome()), "http")) {
      measure(table, field.start(), "a bridge takes HTTP, on " + withHttp, Drill::bridgeTransport);
    }
    table.print();
  }

  private static void measure(Table table, Field field, String plan, Trouble trouble)
      throws Exception {
    try (Drill drill = new Drill(field, PHASE_MILLIS)) {
      trouble.in(drill);
      table.row(
          plan,
          Table.number(drill.sent(), 0),
          Table.number(drill.lost(), 0),
          Table.number((double) (drill.repeated() + field.count("ActiveMQ.DLQ")), 0),
          percentile(drill.beforeMillis, 50),
          percentile(drill.beforeMillis, 99),
          percentile(drill.afterMillis, 50),
          percentile(drill.afterMillis, 99));
    }
    field.brokers().forEach(Brokers::requireNoFault);
    field.reset();
  }

  private static String percentile(List<Double> millis, double percent) {
    return millis.isEmpty()
        ? ""
        : Table.number(
            millis.stream()
                .sorted()
                .toList()
                .get((int) Math.ceil(millis.size() * percent / 100) - 1),
            1);
  }
}
