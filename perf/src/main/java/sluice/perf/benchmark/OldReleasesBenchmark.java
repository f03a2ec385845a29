package sluice.perf.benchmark;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import sluice.perf.benchmark.ThinLinkBenchmark.Result;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testkit.ReleaseJars;

/**
 * The thin link with Sluice on old releases of both brokers, beside the newest Classic. The
 * releases take turns, so that a change in the machine's load meets all of them.
 */
public final class OldReleasesBenchmark {
  private static final int REPEATS = 3;

  private OldReleasesBenchmark() {}

  public static void run() throws Exception {
    String newest = Brokers.nameOf(BrokerKind.CLASSIC_6);
    Map<String, Callable<Broker>> brokers = new LinkedHashMap<>();
    brokers.put(newest, () -> new Broker(BrokerKind.CLASSIC_6, Jvm.ownHome()));
    for (String version : List.of("5.14.5", "5.15.16")) {
      ReleaseJars release = new ReleaseJars("Classic", version, List.of("broker"));
      brokers.put("Classic " + version, () -> broker(BrokerKind.CLASSIC_6, release));
    }
    for (String version : List.of("2.16.0", "2.19.1", "2.28.0")) {
      ReleaseJars release = new ReleaseJars("Artemis", version, List.of("server"));
      brokers.put("Artemis " + version, () -> broker(BrokerKind.ARTEMIS_2_57, release));
    }

    Map<String, List<Result>> results = new LinkedHashMap<>();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      for (Map.Entry<String, Callable<Broker>> broker : brokers.entrySet()) {
        results
            .computeIfAbsent(broker.getKey(), name -> new ArrayList<>())
            .add(ThinLinkBenchmark.onceWithSluice(broker.getValue().call()));
      }
    }
    print(results, medianP99(requireNonNull(results.get(newest))));
  }

  private static Broker broker(BrokerKind kind, ReleaseJars release) throws Exception {
    return new Broker(kind, Jvm.ownHome()).withLibraries(release.classPath());
  }

  private static void print(Map<String, List<Result>> results, double newestP99) {
    Table table =
        new Table(
            "Thin link on old releases, with Sluice: median (range) of " + REPEATS + " runs",
            "broker",
            "alerts arrived, %",
            "their p99, ms",
            "p99 / newest Classic's",
            "payload, % of the link");
    results.forEach(
        (name, runs) ->
            table.row(
                name,
                ThinLinkBenchmark.spread(runs, run -> run.alerts().percentReceived()),
                ThinLinkBenchmark.spread(runs, run -> run.alerts().latencyMillis(99)),
                Table.number(medianP99(runs) / newestP99, 2),
                ThinLinkBenchmark.spread(runs, Result::payloadPercent)));
    table.print();
  }

  private static double medianP99(List<Result> runs) {
    return Table.median(runs.stream().map(run -> run.alerts().latencyMillis(99)).toList());
  }
}
