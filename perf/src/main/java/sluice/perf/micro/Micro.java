package sluice.perf.micro;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;
import sluice.perf.support.Table;

/** Runs this folder's JMH benchmarks, with the allocation profiler. */
public final class Micro {
  private static final int FORKS = 5;
  private static final int ITERATIONS = 3;
  private static final TimeValue ITERATION = TimeValue.milliseconds(300);
  private static final String METHOD = "JMH: median (range) of " + FORKS + " JVMs";
  private static final Map<String, String> USUAL =
      Map.of("policies", "50", "need", "NOTHING", "keys", "1000", "messages", "20000");

  private Micro() {}

  /** Every benchmark with each of its parameters, on one thread and on two. */
  public static void run() throws RunnerException {
    Table table = new Table(METHOD, "benchmark", "with", "threads", "ns a call", "bytes a call");
    for (String pattern : List.of("Gates.effectiveSettings", "Gates.gate", "Buckets")) {
      addAll(table, pattern, 1);
      addAll(table, pattern, 2);
    }
    addAll(table, "Queues.alone", 1);
    addAll(table, "Queues.contended", 2);
    addAll(table, "SubQueues.choose", 1);
    table.print();
  }

  /** A gate with capacity to spare, beside one token from a library's rate limiter. */
  public static Table gates() throws RunnerException {
    Table table = new Table(METHOD, "one message through", "ns", "bytes allocated");
    add(table, "a consumer's gate", one("Gates.gate", 1, Map.of()));
    add(table, "the same with a selector", one("Gates.gate", 1, Map.of("need", "SELECTOR")));
    add(table, "Bucket4j's `tryConsume`", one("Buckets.bucket4j", 1, Map.of()));
    return table;
  }

  /** The time for one message at a usual size, and at ten times that. */
  public static Table growth() throws RunnerException {
    Table table = new Table(METHOD, "number of", "usual", "ns a message", "at ten times that");
    grow(table, "policies", "Gates.gate", "policies", 50);
    grow(table, "destinations of one consumer", "Growth.gate", "destinations", 100);
    grow(table, "consumers", "Growth.gate", "consumers", 100);
    grow(table, "tenants in a queue", "SubQueues.choose", "keys", 1000);
    grow(table, "messages in a queue", "SubQueues.choose", "messages", 20_000);
    table.row("threads at one gate", "2", nanosOfAll(2), nanosOfAll(20));
    return table;
  }

  private static void grow(Table table, String label, String pattern, String parameter, int usual)
      throws RunnerException {
    table.row(
        label,
        Table.number(usual, 0),
        Table.spread(nanos(one(pattern, 1, Map.of(parameter, "" + usual))), 0),
        Table.spread(nanos(one(pattern, 1, Map.of(parameter, "" + 10 * usual))), 0));
  }

  /** The time from one message to the next, whichever of the threads passes it. */
  private static String nanosOfAll(int threads) throws RunnerException {
    return Table.spread(
        nanos(one("Gates.gate", threads, Map.of())).stream().map(each -> each / threads).toList(),
        0);
  }

  private static void add(Table table, String label, RunResult result) {
    table.row(label, Table.spread(nanos(result), 0), Table.number(bytes(result), 0));
  }

  private static void addAll(Table table, String pattern, int threads) throws RunnerException {
    for (RunResult result : measure(pattern, threads, Map.of())) {
      BenchmarkParams setup = result.getParams();
      table.row(
          setup.getBenchmark().substring(Micro.class.getPackageName().length() + 1),
          setup.getParamsKeys().stream()
              .map(key -> key + " " + setup.getParam(key))
              .collect(joining(", ")),
          String.valueOf(threads),
          Table.spread(nanos(result), 1),
          Table.number(bytes(result), 1));
    }
  }

  private static RunResult one(String pattern, int threads, Map<String, String> unusual)
      throws RunnerException {
    Map<String, String> parameters = new HashMap<>(USUAL);
    parameters.putAll(unusual);
    return measure(pattern, threads, parameters).iterator().next();
  }

  private static Collection<RunResult> measure(
      String pattern, int threads, Map<String, String> parameters) throws RunnerException {
    ChainedOptionsBuilder options =
        new OptionsBuilder()
            .include(pattern)
            .threads(threads)
            .mode(Mode.AverageTime)
            .timeUnit(NANOSECONDS)
            .forks(FORKS)
            .warmupIterations(ITERATIONS + 1)
            .warmupTime(ITERATION)
            .measurementIterations(ITERATIONS)
            .measurementTime(ITERATION)
            .addProfiler(GCProfiler.class)
            .shouldFailOnError(true)
            .verbosity(VerboseMode.SILENT);
    parameters.forEach(options::param);
    return new Runner(options.build()).run();
  }

  /** One figure for each JVM. */
  private static List<Double> nanos(RunResult result) {
    List<Double> nanos = new ArrayList<>();
    result.getBenchmarkResults().forEach(fork -> nanos.add(fork.getPrimaryResult().getScore()));
    return nanos;
  }

  private static double bytes(RunResult result) {
    return requireNonNull(result.getSecondaryResults().get("gc.alloc.rate.norm")).getScore();
  }
}
