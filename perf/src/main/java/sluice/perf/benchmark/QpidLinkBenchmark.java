package sluice.perf.benchmark;

import static sluice.perf.benchmark.ThinLinkBenchmark.ALERTS;
import static sluice.perf.benchmark.ThinLinkBenchmark.BULK;
import static sluice.perf.benchmark.ThinLinkBenchmark.LINK_BYTES_PER_SECOND;
import static sluice.perf.benchmark.ThinLinkBenchmark.SUBSCRIBERS;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.ThinLink;

/** The workload of {@link ThinLinkBenchmark} on Qpid Broker-J, in turns with the newest Classic. */
public final class QpidLinkBenchmark {
  private static final int RUN_SECONDS = 12;
  private static final int REPEATS = 3;

  private record SetUp(BrokerKind kind, boolean hasSluice, List<Result> runs) {
    SetUp(BrokerKind kind, boolean hasSluice) {
      this(kind, hasSluice, new ArrayList<>());
    }

    String spread(Function<Result, Double> figure) {
      return Table.spread(runs.stream().map(figure).toList(), 1);
    }

    double medianP99() {
      return runs.stream().map(Result::p99Millis).sorted().toList().get(runs.size() / 2);
    }
  }

  private record Result(
      double alertsPercent, double p50Millis, double p99Millis, double payloadPercent) {}

  private QpidLinkBenchmark() {}

  public static void run() throws Exception {
    SetUp classic = new SetUp(BrokerKind.CLASSIC_6, true);
    List<SetUp> all =
        List.of(classic, new SetUp(BrokerKind.QPID_9, true), new SetUp(BrokerKind.QPID_9, false));
    Table table =
        new Table(
            "Thin link on Qpid Broker-J: median (range) of " + REPEATS + " runs",
            "broker",
            "setup",
            "alerts arrived, %",
            "their p50, ms",
            "their p99, ms",
            "p99 over Classic's",
            "payload, % of the link");
    BrokerKind usual = Brokers.kind();
    try {
      for (int repeat = 0; repeat < REPEATS; repeat++) {
        for (SetUp setUp : all) {
          Brokers.choose(setUp.kind());
          setUp.runs().add(once(setUp.hasSluice()));
        }
      }
      for (SetUp setUp : all) {
        Brokers.choose(setUp.kind());
        table.row(
            Brokers.name(),
            setUp.hasSluice() ? "Sluice" : "stock",
            setUp.spread(Result::alertsPercent),
            setUp.spread(Result::p50Millis),
            setUp.spread(Result::p99Millis),
            Table.number(setUp.medianP99() / classic.medianP99(), 2),
            setUp.spread(Result::payloadPercent));
      }
    } finally {
      Brokers.choose(usual);
    }
    table.print();
  }

  private static Result once(boolean hasSluice) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker =
            (hasSluice ? Brokers.withPolicy(Brokers.policy("thin-link.yaml")) : Brokers.stock())
                .with("memory", 1 << 28)
                .with("topics", ALERTS.topic() + " " + BULK.topic())
                .start();
        ThinLink link = new ThinLink(broker.port("tcp"), LINK_BYTES_PER_SECOND)) {
      for (int i = 0; i < SUBSCRIBERS; i++) {
        exercise.subscribe(broker.nativeUrl(link.port()), "all", "both-" + i, ALERTS, BULK);
      }
      exercise.warmUp(broker.nativeUrl());

      double payload = exercise.run(broker.nativeUrl(), RUN_SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      return new Result(
          exercise.reception("all", ALERTS).percentReceived(),
          exercise.reception("all", ALERTS).latencyMillis(50),
          exercise.reception("all", ALERTS).latencyMillis(99),
          100 * payload / LINK_BYTES_PER_SECOND);
    }
  }
}
