package sluice.perf.benchmark;

import static sluice.perf.benchmark.ThinLinkBenchmark.spread;

import java.util.ArrayList;
import java.util.List;
import sluice.perf.benchmark.ThinLinkBenchmark.Result;
import sluice.perf.support.Brokers;
import sluice.perf.support.KernelLink;
import sluice.perf.support.Table;

/** The thin-link workload under {@code dispatch: auto}, on a link that the kernel shapes. */
public final class KernelAutoBenchmark {
  private static final int RUNS = 10;
  private static final int SECONDS = 44;
  private static final String POLICY =
      "capacity: {dispatch: auto}\npolicies: [{when: {topic: alerts}, importance: critical}]";

  private KernelAutoBenchmark() {}

  public static Table table() {
    return new Table(
        "dispatch: auto on the kernel link: median (range) of " + RUNS + " runs",
        "broker",
        "alerts arrived, %",
        "their p99, ms",
        "payload, % of the link");
  }

  /** Call {@link KernelLink#create} first. */
  public static Table fill(Table table) throws Exception {
    List<Result> runs = new ArrayList<>();
    for (int run = 0; run < RUNS; run++) {
      runs.add(ThinLinkBenchmark.onceInKernel(POLICY, SECONDS));
    }
    table.row(
        Brokers.name(),
        spread(runs, run -> run.alerts().percentReceived()),
        spread(runs, run -> run.alerts().latencyMillis(99)),
        spread(runs, Result::payloadPercent));
    return table;
  }
}
