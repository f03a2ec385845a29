package sluice.perf.benchmark;

import java.util.List;
import java.util.Map;
import sluice.perf.application.Loop;
import sluice.perf.support.Allocations;
import sluice.perf.support.ApplicationJvm;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/** The bytes that Sluice allocates on a message's threads, without and with a report. */
public final class AllocationBenchmark {
  private static final int WARM_UP_ROUNDS = 30;
  private static final int ROUNDS = 3;
  private static final double MESSAGES = ROUNDS * Loop.MESSAGES;
  private static final String POLICIES =
      "policies: [{name: load, when: {queue: load.>}, importance: low, window: off}]\n";

  private static final String MEASURING = ".*[.](metrics|shadow|telemetry|TrafficClass)[.].*";

  private AllocationBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Bytes allocated for each message",
            "agent in",
            "policy",
            "report",
            "by the JVM",
            "by Sluice",
            "of that, to measure");
    measure(table, true, "capacity to spare", "capacity: {dispatch: 10 GB/s}");
    measure(table, true, "every message waits", "capacity: {dispatch: 1 MB/s}");
    measure(table, true, "observing", "mode: observe\ncapacity: {dispatch: 10 GB/s}");
    measure(table, false, "capacity to spare", "capacity: {send: 10 GB/s, handlers: 4}");
    table.print();
  }

  private static void measure(Table table, boolean inBroker, String label, String capacity)
      throws Exception {
    for (boolean reports : List.of(false, true)) {
      Broker stock = Brokers.stock();
      String policy =
          POLICIES
              + capacity
              + (reports
                  ? "\nreport: {directory: '"
                      + stock.logs()
                      + "', interval: 100 ms, http: "
                      + Broker.freePort()
                      + "}"
                  : "");
      Allocations seen = inBroker ? inBroker(stock, policy) : inApplication(stock, policy);

      table.row(
          inBroker ? "broker" : "application",
          label,
          reports ? "yes" : "no",
          Table.number((double) seen.allBytes() / MESSAGES, 0),
          perMessage(seen, ".*"),
          perMessage(seen, MEASURING));
    }
  }

  private static String perMessage(Allocations seen, String methods) {
    return Table.number(
        seen.sluiceBytes().entrySet().stream()
                .filter(site -> site.getKey().matches(methods))
                .mapToDouble(Map.Entry::getValue)
                .sum()
            / MESSAGES,
        1);
  }

  private static Allocations inBroker(Broker stock, String policy) throws Exception {
    Allocations.FLAGS.forEach(stock::withFlag);
    try (Broker broker = stock.withPolicy(policy).start();
        ApplicationJvm loop = new ApplicationJvm(null, List.of(), Loop.class, broker.nativeUrl())) {
      Allocations seen = record(broker.jvm(), loop);
      Brokers.requireNoFault(broker);
      return seen;
    }
  }

  private static Allocations inApplication(Broker stock, String policy) throws Exception {
    List<String> launcher =
        List.of("env", "JAVA_TOOL_OPTIONS=" + String.join(" ", Allocations.FLAGS));
    try (Broker broker = stock.start();
        ApplicationJvm loop =
            new ApplicationJvm(policy, launcher, Loop.class, broker.nativeUrl())) {
      return record(loop.jvm(), loop);
    }
  }

  private static Allocations record(Jvm jvm, ApplicationJvm loop) throws Exception {
    pass(loop, WARM_UP_ROUNDS);
    return Allocations.during(jvm, () -> pass(loop, ROUNDS));
  }

  private static void pass(ApplicationJvm loop, int rounds) throws Exception {
    for (int round = 0; round < rounds; round++) {
      loop.ask();
    }
  }
}
