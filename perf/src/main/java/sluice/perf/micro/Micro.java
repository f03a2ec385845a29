package sluice.perf.micro;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import sluice.perf.support.Table;

/** Runs this folder's JMH benchmarks, with the allocation profiler. */
public final class Micro {
  private static final int FORKS = 2;
  private static final int ITERATIONS = 4;
  private static final TimeValue ITERATION = TimeValue.milliseconds(300);

  private Micro() {}

  public static void run() throws RunnerException {
    Table table = table();
    for (String pattern : List.of("Gates.verdict", "Gates.gate", "Buckets")) {
      measure(table, pattern, 1);
      measure(table, pattern, 2);
    }
    measure(table, "Queues.alone", 1);
    measure(table, "Queues.contended", 2);
    table.print();
  }

  /** The cost of choosing a queue's next message, with few keys and with many. */
  public static void runChoosing() throws RunnerException {
    Table table = table();
    measure(table, "SubQueues.choose", 1);
    table.print();
  }

  private static Table table() {
    return new Table(
        "JMH: median (range) of " + ITERATIONS + " iterations in each of " + FORKS + " JVMs",
        "benchmark",
        "with",
        "threads",
        "ns a call",
        "bytes a call");
  }

  private static void measure(Table table, String pattern, int threads) throws RunnerException {
    Runner runner =
        new Runner(
            new OptionsBuilder()
                .include(pattern)
                .threads(threads)
                .mode(Mode.AverageTime)
                .timeUnit(NANOSECONDS)
                .forks(FORKS)
                .warmupIterations(ITERATIONS)
                .warmupTime(ITERATION)
                .measurementIterations(ITERATIONS)
                .measurementTime(ITERATION)
                .addProfiler(GCProfiler.class)
                .shouldFailOnError(true)
                .verbosity(VerboseMode.SILENT)
                .build());
    for (RunResult result : runner.run()) {
      BenchmarkParams setup = result.getParams();
      List<Double> nanos = new ArrayList<>();
      result
          .getBenchmarkResults()
          .forEach(
              fork ->
                  fork.getIterationResults()
                      .forEach(each -> nanos.add(each.getPrimaryResult().getScore())));
      table.row(
          setup.getBenchmark().substring(Micro.class.getPackageName().length() + 1),
          setup.getParamsKeys().stream()
              .map(key -> key + " " + setup.getParam(key))
              .collect(joining(", ")),
          String.valueOf(threads),
          Table.spread(nanos, 1),
          Table.number(
              requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore(),
              1));
    }
  }
}
