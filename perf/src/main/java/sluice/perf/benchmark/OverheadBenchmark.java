package sluice.perf.benchmark;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import sluice.perf.application.Racer;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.FlatOut;
import sluice.perf.support.Policies;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;

/**
 * The rate and CPU time of 200-byte messages with 50 policies and capacity to spare, over those
 * without the agent. Two JVMs run side by side and take the load in short alternating rounds, so
 * that the machine's drift meets both. Fresh pairs average out the luck of each JVM's compiler.
 */
public final class OverheadBenchmark {
  private static final int PAIRS = 5;
  private static final int WARM_UP_ROUNDS = 16;
  private static final int ROUNDS = 12;

  /** Takes a round, and returns its seconds. */
  private record Side(Jvm jvm, Callable<Double> round) {}

  record Pair(double stockPerSecond, double managedPerSecond, double cpuRatio) {
    double rateRatio() {
      return managedPerSecond / stockPerSecond;
    }
  }

  private OverheadBenchmark() {}

  public static Table table() {
    return new Table(
        "Overhead with 50 policies: median (range) of " + PAIRS + " pairs",
        "broker",
        "agent in",
        "stock, messages/s",
        "rate over stock",
        "CPU a message, over stock");
  }

  public static Table fill(Table table) throws Exception {
    for (String kind : List.of("queue", "topic")) {
      addRow(
          table, "a broker's " + kind, () -> inBrokers(Policies.fifty(), kind + "://load.test", 1));
    }
    addRow(
        table,
        "an application",
        () -> inApplications(Policies.fifty("send: 10 GB/s, handlers: 4")));
    return table;
  }

  /** A stock broker and one with the policy, each with that many consumers. */
  static Pair inBrokers(String policy, String destination, int consumers) throws Exception {
    try (Broker stock = Brokers.stock().start();
        Broker managed = Brokers.withPolicy(policy).start();
        Clients clients = new Clients()) {
      Pair pair =
          alternate(
              new Side(
                  stock.jvm(),
                  new FlatOut(clients, stock.nativeUrl(), destination, consumers)::round),
              new Side(
                  managed.jvm(),
                  new FlatOut(clients, managed.nativeUrl(), destination, consumers)::round));
      Brokers.requireNoFault(managed);
      return pair;
    }
  }

  private static Pair inApplications(String policy) throws Exception {
    try (Broker broker = Brokers.stock().start();
        ApplicationJvm stock =
            new ApplicationJvm(null, List.of(), Racer.class, broker.nativeUrl(), "queue://load.a");
        ApplicationJvm managed =
            new ApplicationJvm(
                policy, List.of(), Racer.class, broker.nativeUrl(), "queue://load.b")) {
      return alternate(
          new Side(stock.jvm(), () -> stock.ask()[0]),
          new Side(managed.jvm(), () -> managed.ask()[0]));
    }
  }

  private static void addRow(Table table, String host, Callable<Pair> measure) throws Exception {
    List<Pair> pairs = new ArrayList<>();
    for (int pair = 0; pair < PAIRS; pair++) {
      pairs.add(measure.call());
    }
    table.row(
        Brokers.name(),
        host,
        spread(pairs, Pair::stockPerSecond, 0),
        spread(pairs, Pair::rateRatio, 2),
        spread(pairs, Pair::cpuRatio, 2));
  }

  private static String spread(List<Pair> pairs, Function<Pair, Double> figure, int decimals) {
    return Table.spread(pairs.stream().map(figure).toList(), decimals);
  }

  private static Pair alternate(Side stock, Side managed) throws Exception {
    rounds(List.of(stock, managed), WARM_UP_ROUNDS);
    double stockCpu = Usage.cpuSeconds(stock.jvm());
    double managedCpu = Usage.cpuSeconds(managed.jvm());
    double[] seconds = rounds(List.of(stock, managed), ROUNDS);
    return new Pair(
        ROUNDS * FlatOut.MESSAGES_A_ROUND / seconds[0],
        ROUNDS * FlatOut.MESSAGES_A_ROUND / seconds[1],
        (Usage.cpuSeconds(managed.jvm()) - managedCpu)
            / (Usage.cpuSeconds(stock.jvm()) - stockCpu));
  }

  private static double[] rounds(List<Side> sides, int count) throws Exception {
    double[] seconds = new double[2];
    for (int round = 0; round < count; round++) {
      for (int turn = 0; turn < 2; turn++) {
        int which = (round + turn) & 1;
        seconds[which] += sides.get(which).round().call();
      }
    }
    return seconds;
  }
}
