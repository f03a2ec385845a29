package sluice.perf.benchmark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import sluice.perf.application.Starter;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Policies;
import sluice.perf.support.Table;
import sluice.testbed.Broker;

/** The time from launching a JVM until it is ready, without and with the agent in turn. */
public final class StartUpBenchmark {
  private static final int PAIRS = 20;
  private static final int FEW_PAIRS = 5;

  private StartUpBenchmark() {}

  public static void run() throws Exception {
    String policy = Policies.fifty();
    Table table =
        new Table(
            "Start-up with 50 policies: median (range) of " + PAIRS + " pairs",
            "until",
            "stock, ms",
            "Sluice, ms",
            "later by, ms");
    compare(
        table,
        "a broker accepts connections",
        () -> millisToReady(Brokers.stock()),
        () -> millisToReady(Brokers.withPolicy(policy)));
    compare(
        table,
        "the same with OpenTelemetry's agent in place of Sluice",
        FEW_PAIRS,
        () -> millisToReady(Brokers.stock()),
        () -> millisToReady(withOpenTelemetry()));
    compare(
        table,
        "main runs, without JMS",
        () -> millisTo(null, "nothing"),
        () -> millisTo(policy, "nothing"));
    compare(
        table,
        "javac has compiled a class",
        () -> millisTo(null, "compile"),
        () -> millisTo(policy, "compile"));
    try (Broker broker = Brokers.stock().start()) {
      compare(
          table,
          "an application has sent a message",
          () -> millisTo(null, "send", broker.nativeUrl()),
          () -> millisTo(policy, "send", broker.nativeUrl()));
    }
    table.print();
  }

  /** It exports nothing, so it makes no connection. */
  private static Broker withOpenTelemetry() throws IOException {
    Broker broker =
        Brokers.stock().withFlag("-javaagent:" + System.getProperty("sluice.opentelemetry"));
    for (String signal : List.of("traces", "metrics", "logs")) {
      broker.withFlag("-Dotel." + signal + ".exporter=none");
    }
    return broker;
  }

  private static void compare(
      Table table, String until, Callable<Double> without, Callable<Double> with) throws Exception {
    compare(table, until, PAIRS, without, with);
  }

  private static void compare(
      Table table, String until, int pairs, Callable<Double> without, Callable<Double> with)
      throws Exception {
    List<Double> stock = new ArrayList<>();
    List<Double> managed = new ArrayList<>();
    List<Double> later = new ArrayList<>();
    for (int pair = 0; pair < pairs; pair++) {
      stock.add(without.call());
      managed.add(with.call());
      later.add(managed.get(pair) - stock.get(pair));
    }
    table.row(until, Table.spread(stock, 0), Table.spread(managed, 0), Table.spread(later, 0));
  }

  static double millisToReady(Broker broker) throws Exception {
    try (broker) {
      long start = System.nanoTime();
      broker.start();
      double millis = (double) (System.nanoTime() - start) / 1e6;
      Brokers.requireNoFault(broker);
      return millis;
    }
  }

  private static double millisTo(@Nullable String policy, Object... task) throws Exception {
    long start = System.nanoTime();
    try (ApplicationJvm application = new ApplicationJvm(policy, List.of(), Starter.class, task)) {
      application.firstAnswer();
      return (double) (System.nanoTime() - start) / 1e6;
    }
  }
}
