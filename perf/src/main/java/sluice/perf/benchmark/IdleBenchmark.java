package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import sluice.perf.support.Brokers;
import sluice.perf.support.FlatOut;
import sluice.perf.support.Policies;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** What the agent holds and how often it wakes, once traffic has passed and stopped. */
public final class IdleBenchmark {
  private static final int SETTLING_SECONDS = 4;
  private static final int IDLE_SECONDS = 20;

  private IdleBenchmark() {}

  public static void run() throws Exception {
    String fifty = Policies.fifty();
    List<String> labels =
        List.of(
            "50 policies",
            "and logs and a port",
            "and auto, a target and drops",
            "and a condition");
    Broker reporting = Brokers.stock();
    List<Broker> brokers =
        List.of(
            Brokers.withPolicy(fifty),
            reporting.withPolicy(
                fifty + "report: {directory: logs, http: " + Broker.freePort() + "}"),
            Brokers.withPolicy(
                Policies.fifty("dispatch: auto")
                    + "  - {when: {destination: load.>}, target: {p99: 1 s}, max-delay: 60 s}"),
            Brokers.withPolicy(
                fifty
                    + "  - {when: {condition: hot}, importance: low}\nconditions: {hot: {metric: cpu, above: 90%}}"),
            Brokers.stock());
    Table table =
        new Table(
            "An idle broker over " + IDLE_SECONDS + " s: one run",
            "policy",
            "wake-ups a second",
            "heap over stock, MB",
            "class data over stock, MB");
    try (Clients clients = new Clients()) {
      for (Broker broker : brokers) {
        new FlatOut(clients, broker.start().nativeUrl(), "queue://load.test", 1).round();
      }
      SECONDS.sleep(SETTLING_SECONDS);
      List<Long> before = wakeUps(brokers);
      SECONDS.sleep(IDLE_SECONDS);
      List<Long> after = wakeUps(brokers);
      Broker stock = brokers.get(labels.size());
      long heap = Usage.heapBytes(stock.jvm());
      long classData = Usage.classDataBytes(stock.jvm());
      for (int i = 0; i < labels.size(); i++) {
        Broker broker = brokers.get(i);
        Brokers.requireNoFault(broker);
        table.row(
            labels.get(i),
            Table.number((double) (after.get(i) - before.get(i)) / IDLE_SECONDS, 1),
            Table.number((double) (Usage.heapBytes(broker.jvm()) - heap) / 1e6, 1),
            Table.number((double) (Usage.classDataBytes(broker.jvm()) - classData) / 1e6, 1));
      }
    } finally {
      for (Broker broker : brokers) {
        broker.close();
      }
    }
    table.print();
  }

  private static List<Long> wakeUps(List<Broker> brokers) throws Exception {
    List<Long> counts = new ArrayList<>();
    for (Broker broker : brokers) {
      counts.add(
          Usage.wakeUps(broker.jvm(), "sluice-") + Usage.wakeUps(broker.jvm(), "HTTP-Dispatcher"));
    }
    return counts;
  }
}
