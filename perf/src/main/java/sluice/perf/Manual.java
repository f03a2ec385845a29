package sluice.perf;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import sluice.perf.benchmark.AlternativesBenchmark;
import sluice.perf.benchmark.BacklogBenchmark;
import sluice.perf.benchmark.FootprintBenchmark;
import sluice.perf.benchmark.KernelAutoBenchmark;
import sluice.perf.benchmark.OverheadBenchmark;
import sluice.perf.benchmark.SortedQueueBenchmark;
import sluice.perf.benchmark.ThinLinkBenchmark;
import sluice.perf.micro.Micro;
import sluice.perf.support.Brokers;
import sluice.perf.support.KernelLink;
import sluice.perf.support.Table;
import sluice.testbed.BrokerKind;

/** Measures the tables of the manual's page on performance, and writes them into that page. */
final class Manual {
  private static final Path PAGE = Path.of("..", "docs", "performance.md");
  private static final String END = "<!-- end -->";
  private static final String IN_OWN_NETWORK = "sluice.ownNetwork";
  private static final Set<String> ON_KERNEL_LINK = Set.of("kernel-link", "kernel-auto");

  private interface Benchmark {
    Table fill(Table table) throws Exception;
  }

  private static final Map<String, Callable<Table>> TABLES = new LinkedHashMap<>();

  static {
    onBothBrokers("kernel-link", ThinLinkBenchmark::table, ThinLinkBenchmark::fillInKernel);
    onBothBrokers("kernel-auto", KernelAutoBenchmark::table, KernelAutoBenchmark::fill);
    onBothBrokers("backlog", BacklogBenchmark::table, BacklogBenchmark::fill);
    onBothBrokers("alternatives", AlternativesBenchmark::table, AlternativesBenchmark::fill);
    onBothBrokers("overhead", OverheadBenchmark::table, OverheadBenchmark::fill);
    onBothBrokers("sorted-queue", SortedQueueBenchmark::table, SortedQueueBenchmark::fill);
    onBothBrokers("footprint", FootprintBenchmark::table, FootprintBenchmark::fill);
    TABLES.put("gate", Micro::gates);
    TABLES.put("growth", Micro::growth);
  }

  private Manual() {}

  static Set<String> tables() {
    return TABLES.keySet();
  }

  static void writeAll() throws Exception {
    for (String name : tables()) {
      write(name);
    }
  }

  static void write(String name) throws Exception {
    String begin = "<!-- -Dbench=" + name + " writes this table -->";
    with(begin, ""); // A page without the marks fails now, and not after the run.
    if (ON_KERNEL_LINK.contains(name)) {
      if (!Boolean.getBoolean(IN_OWN_NETWORK)) {
        writeInOwnNetwork(name);
        return;
      }
      KernelLink.create();
    }
    Table table = requireNonNull(TABLES.get(name)).call();
    table.print();
    Files.writeString(PAGE, with(begin, table.markdown()));
  }

  private static void onBothBrokers(String name, Callable<Table> empty, Benchmark benchmark) {
    TABLES.put(
        name,
        () -> {
          BrokerKind chosen = Brokers.kind();
          Table table = empty.call();
          for (BrokerKind kind : List.of(BrokerKind.CLASSIC_6, BrokerKind.ARTEMIS_2_57)) {
            Brokers.choose(kind);
            benchmark.fill(table);
          }
          Brokers.choose(chosen);
          return table;
        });
  }

  /** Starts this program again in a network namespace, whose loopback device it may shape. */
  private static void writeInOwnNetwork(String name) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(List.of("unshare", "--map-root-user", "--net"));
    command.add(ProcessHandle.current().info().command().orElseThrow());
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    Collections.addAll(
        command,
        "-D" + IN_OWN_NETWORK + "=true",
        "-cp",
        System.getProperty("java.class.path"),
        Main.class.getName(),
        name);
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new IOException(name + " failed; it needs Linux with unshare, ip and tc");
    }
  }

  private static String with(String begin, String markdown) throws IOException {
    String page = Files.readString(PAGE);
    int from = page.indexOf(begin);
    int until = page.indexOf(END, from);
    if (from < 0 || until < 0) {
      throw new IOException(PAGE + " lacks " + begin + " or its " + END);
    }
    return page.substring(0, from) + begin + "\n\n" + markdown + "\n" + page.substring(until);
  }
}
