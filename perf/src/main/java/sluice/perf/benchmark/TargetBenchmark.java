package sluice.perf.benchmark;

import java.util.stream.IntStream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

/** Orders need 70% of a full link, and their weight gives them half. */
public final class TargetBenchmark {
  private static final Feed ORDERS = new Feed("orders", 32, 4000);
  private static final Feed BULK = new Feed("bulk", 40, 16_000);
  private static final int SUBSCRIBERS = 5;
  private static final int RUN_SECONDS = 60;
  private static final double TARGET_MILLIS = 250;

  private static final String POLICY =
      """
    capacity: {dispatch: 930 KB/s}
    scheduling: {weights: {low: 16}}
    policies:
      - {when: {topic: bulk}, importance: low}
      - {name: orders, when: {topic: orders}, importance: medium%s}
    """;

  private TargetBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "A target of 250 ms, timed at the subscribers: one run each",
            "setup",
            "seconds that met it, %",
            "orders' p99, ms",
            "bulk, KB/s");
    measure(table, "stock", Brokers.stock());
    measure(table, "weights alone", Brokers.withPolicy(POLICY.formatted("")));
    measure(
        table, "with the target", Brokers.withPolicy(POLICY.formatted(", target: {p99: 250 ms}")));
    table.print();
  }

  private static void measure(Table table, String setup, Broker unstarted) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker = unstarted.start();
        ThinLink link = new ThinLink(broker.port("tcp"), 1e6)) {
      for (int i = 0; i < SUBSCRIBERS; i++) {
        exercise.subscribe(broker.nativeUrl(link.port()), "all", "both-" + i, ORDERS, BULK);
      }
      exercise.run(broker.nativeUrl(), RUN_SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      link.changeRate(Double.POSITIVE_INFINITY);
      Reception orders = exercise.reception("all", ORDERS);
      double perSecond = ORDERS.perSecond() * SUBSCRIBERS;
      long met =
          IntStream.range(0, RUN_SECONDS)
              .filter(
                  second ->
                      Reception.percentile(
                              orders.latenciesOfThoseDue(
                                  exercise.nanosAt(second), exercise.nanosAt(second + 1)),
                              perSecond,
                              99)
                          <= TARGET_MILLIS)
              .count();
      long from = exercise.nanosAt(0);
      long until = exercise.nanosAt(RUN_SECONDS);
      table.row(
          setup,
          Table.number(100.0 * (double) met / RUN_SECONDS, 0),
          Table.number(
              Reception.percentile(
                  orders.latenciesOfThoseDue(from, until), perSecond * RUN_SECONDS, 99),
              0),
          Table.number(
              (double) exercise.reception("all", BULK).bytesBetween(from, until)
                  / 1e3
                  / RUN_SECONDS,
              0));
    }
  }
}
