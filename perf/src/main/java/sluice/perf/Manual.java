package sluice.perf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import sluice.perf.benchmark.OverheadBenchmark;
import sluice.perf.benchmark.ThinLinkBenchmark;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.BrokerKind;

/** Runs the end-to-end benchmarks on both brokers, and writes their tables into the manual. */
final class Manual {
  private static final Path PAGE = Path.of("..", "docs", "performance.md");
  private static final String END = "<!-- end -->";

  private interface Benchmark {
    Table fill(Table table) throws Exception;
  }

  private Manual() {}

  static void run() throws Exception {
    write("thin-link", ThinLinkBenchmark.table(), ThinLinkBenchmark::fill);
    write("overhead", OverheadBenchmark.table(), OverheadBenchmark::fill);
  }

  private static void write(String name, Table table, Benchmark benchmark) throws Exception {
    String begin = "<!-- -Dbench=manual writes: " + name + " -->";
    with(begin, ""); // A page without the marks fails now, and not after the run.
    for (BrokerKind kind : List.of(BrokerKind.CLASSIC_6, BrokerKind.ARTEMIS_2_57)) {
      Brokers.choose(kind);
      benchmark.fill(table);
    }
    table.print();
    Files.writeString(PAGE, with(begin, table.markdown()));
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
