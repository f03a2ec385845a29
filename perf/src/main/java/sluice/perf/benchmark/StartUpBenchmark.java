package sluice.perf.benchmark;

import java.util.ArrayList;
import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;

/** The time from launching the JVM until the broker accepts connections, in alternating runs. */
public final class StartUpBenchmark {
  private static final int PAIRS = 15;

  private StartUpBenchmark() {}

  public static void run() throws Exception {
    List<Double> stock = new ArrayList<>();
    List<Double> managed = new ArrayList<>();
    List<Double> later = new ArrayList<>();
    for (int pair = 0; pair < PAIRS; pair++) {
      stock.add(millisToReady(Brokers.stock()));
      managed.add(millisToReady(Brokers.withPolicy(OverheadBenchmark.fiftyPolicies())));
      later.add(managed.get(pair) - stock.get(pair));
    }
    Table table =
        new Table(
            "Start-up with 50 policies: median (range) of " + PAIRS + " pairs",
            "stock, ms",
            "Sluice, ms",
            "later by, ms");
    table.row(Table.spread(stock, 0), Table.spread(managed, 0), Table.spread(later, 0));
    table.print();
  }

  private static double millisToReady(Broker broker) throws Exception {
    try (broker) {
      long start = System.nanoTime();
      broker.start();
      double millis = (double) (System.nanoTime() - start) / 1e6;
      Brokers.requireNoFault(broker);
      return millis;
    }
  }
}
