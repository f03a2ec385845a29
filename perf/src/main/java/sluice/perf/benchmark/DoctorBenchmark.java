package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.Threads;
import sluice.testbed.doctor.HealthyTraffic;
import sluice.testbed.doctor.Trouble;
import sluice.testbed.doctor.Workload;

/**
 * Stages each trouble on a stock broker, runs {@code doctor} with its defaults, and stages the
 * trouble again under the file that it wrote. The troubles run side by side, each on its own
 * broker.
 */
public final class DoctorBenchmark {
  private static final long LEAD_SECONDS = 3;
  private static final long CURED_SECONDS = 25;

  /** Brokers that start together would delay each other's messages. */
  private static final long STAGGER_SECONDS = 4;

  private record Diagnosed(
      Trouble trouble, JsonNode first, double seconds, double before, Path file) {}

  private DoctorBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "doctor on " + Brokers.name(),
            "trouble",
            "named first",
            "in, s",
            "p99 before, s",
            "with its file, s",
            "gain",
            "predicted gain",
            "predicted over measured");
    Path folder = Files.createTempDirectory("doctor");
    List<Diagnosed> diagnosed =
        inParallel(List.of(Trouble.values()), trouble -> () -> diagnose(trouble, folder));
    List<Double> cured = inParallel(diagnosed, each -> () -> cure(each));
    for (int i = 0; i < cured.size(); i++) {
      Diagnosed each = diagnosed.get(i);
      double gain = each.before() / cured.get(i);
      double predicted =
          each.first().path("before").asDouble() / each.first().path("after").asDouble();
      table.row(
          each.trouble().toString(),
          each.first().path("trouble").asText("nothing"),
          Table.number(each.seconds(), 1),
          Table.number(each.before(), 2),
          Table.number(cured.get(i), 3),
          Table.number(gain, 1),
          Table.number(predicted, 1),
          Table.number(predicted / gain, 2));
      Files.delete(each.file());
    }
    Files.delete(folder);
    table.print();
  }

  /**
   * Runs {@code doctor} on each kind of healthy traffic, and compares observe mode with a client.
   */
  public static void runHealthy() throws Exception {
    Table table =
        new Table(
            "doctor on healthy traffic, " + Brokers.name(),
            "traffic",
            "messages seen",
            "cures proposed");
    inParallel(List.of(HealthyTraffic.values()), traffic -> () -> examine(traffic))
        .forEach(table::row);
    table.print();
    observe().print();
  }

  private static Diagnosed diagnose(Trouble trouble, Path folder) throws Exception {
    Path file = folder.resolve(trouble + ".yaml");
    try (Broker broker = Brokers.stock().forShortLife().start();
        Workload load = new Workload(broker)) {
      trouble.stage(load);
      SECONDS.sleep(LEAD_SECONDS);
      load.startTiming();
      long start = System.nanoTime();
      JsonNode said = Reports.json("doctor", broker.jvm().pid(), "--write", file.toString());
      double seconds = (System.nanoTime() - start) / 1e9;
      return new Diagnosed(
          trouble,
          said.path("troubles").path(0),
          seconds,
          waitSeconds(trouble, load, broker),
          file);
    }
  }

  private static double cure(Diagnosed diagnosed) throws Exception {
    if (diagnosed.trouble()
        == Trouble.FULL_LINK) { // The operator takes the candidate for importance.
      Files.writeString(
          diagnosed.file(),
          Files.readString(diagnosed.file())
              .replaceAll("(?m)^( *)# (policies:|- name:|  when:|  importance:)", "$1$2"));
    }
    try (Broker broker = Brokers.stock().forShortLife().start();
        Workload load = new Workload(broker)) {
      Reports.text("attach", broker.jvm().pid(), diagnosed.file().toString());
      diagnosed.trouble().stage(load);
      // Timed only once the other brokers have started.
      SECONDS.sleep(
          STAGGER_SECONDS * EnumSet.range(diagnosed.trouble(), Trouble.BLOCKED_GROUP).size());
      load.startTiming();
      SECONDS.sleep(CURED_SECONDS);
      double seconds = waitSeconds(diagnosed.trouble(), load, broker);
      Brokers.requireNoFault(broker);
      return seconds;
    }
  }

  /**
   * A frozen subscriber gets nothing, so its figure is how many seconds of traffic are kept for it.
   */
  private static double waitSeconds(Trouble trouble, Workload load, Broker broker)
      throws Exception {
    return trouble == Trouble.FROZEN_SUBSCRIBER
        ? (double) broker.memoryInUse() / Trouble.PRICE_BYTES_PER_SECOND
        : load.finishTiming();
  }

  private static String[] examine(HealthyTraffic traffic) throws Exception {
    try (Broker broker = Brokers.stock().forShortLife().start();
        Workload load = new Workload(broker)) {
      traffic.stage(load);
      JsonNode said = Reports.json("doctor", broker.jvm().pid());
      return new String[] {
        traffic.toString(), said.path("messages").asText(), "" + said.path("troubles").size()
      };
    }
  }

  /** Jobs wait about 25 s in a slow worker's prefetch, under {@code mode: observe}. */
  private static Table observe() throws Exception {
    Table table =
        new Table(
            "A hoarded prefetch in observe mode",
            "p99 at the workers, s",
            "p99 that status reports, s",
            "of which in the broker, s");
    try (Broker broker = Brokers.withPolicy("mode: observe").forShortLife().start();
        Workload load = new Workload(broker)) {
      load.startTiming();
      Trouble.HOARDED_PREFETCH.stage(load);
      SECONDS.sleep(17);
      double measured = load.finishTiming();
      JsonNode times = Reports.json("status", broker.jvm().pid()).path("times").path(0);
      table.row(
          Table.number(measured, 2),
          Table.number(times.path("totalP99").asDouble() / 1000, 2),
          Table.number(times.path("waitingP99").asDouble() / 1000, 3));
    }
    return table;
  }

  private static <T, R> List<R> inParallel(List<T> inputs, Function<T, Callable<R>> work)
      throws Exception {
    List<FutureTask<R>> tasks = new ArrayList<>();
    for (T input : inputs) {
      FutureTask<R> task = new FutureTask<>(work.apply(input));
      tasks.add(task);
      Threads.start("staging", task::run);
      SECONDS.sleep(STAGGER_SECONDS);
    }
    List<R> results = new ArrayList<>();
    for (FutureTask<R> task : tasks) {
      results.add(task.get());
    }
    return results;
  }
}
