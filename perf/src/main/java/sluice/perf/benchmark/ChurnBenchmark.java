package sluice.perf.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Reports;

/**
 * Memory, series and logs while 100,000 connections come and go, each with a temporary queue and a
 * client id of its own.
 */
public final class ChurnBenchmark {
  private static final List<Integer> CHECKPOINTS = List.of(10_000, 50_000, 100_000);
  private static final int VISITORS_AT_ONCE = 8;

  private ChurnBenchmark() {}

  public static void run() throws Exception {
    int port = Broker.freePort();
    Table table =
        new Table(
            "Connections with a temporary queue each",
            "come and gone",
            "live heap, MB",
            "Sluice's objects",
            "series",
            "logs, KB");
    try (Broker broker =
        Brokers.withPolicy(
                """
        report: {directory: logs, interval: 1 s, max-size: 50 KB, http: %d}
        capacity: {dispatch: 100 MB/s, ingress: 100 MB/s}
        policies:
          - {name: replies, when: {temporary: true}, importance: high, limit: {rate: 1000/s, per: client}}
          - {name: tried, when: {temporary: true}, limit: {rate: 10/s, per: destination}, mode: observe}
        """
                    .formatted(port))
            .start()) {
      AtomicInteger visitors = new AtomicInteger();
      for (int checkpoint : CHECKPOINTS) {
        visitUntil(broker, visitors, checkpoint);
        // What a collection frees is noticed by the next report, and freed by the next collection.
        broker.jvm().diagnose("GC.run");
        int series = Reports.metrics(port).size();
        List<String> classes = broker.jvm().diagnose("GC.class_histogram");
        table.row(
            Table.number(checkpoint, 0),
            Table.number(sum(classes, "Total.*", 2) / 1e6, 1),
            Table.number(sum(classes, ".*[ L]sluice\\..*", 1), 0),
            Table.number(series, 0),
            Table.number(bytesIn(broker.logs()) / 1e3, 0));
      }
      Brokers.requireNoFault(broker);
    }
    table.print();
  }

  private static void visitUntil(Broker broker, AtomicInteger visitors, int last) throws Exception {
    Callable<Boolean> visitor =
        () -> {
          for (int number;
              (number = visitors.getAndUpdate(count -> Math.min(last, count + 1))) < last; ) {
            Clients.visit(broker.nativeUrl(), "visitor-" + number);
          }
          return true;
        };
    ExecutorService threads = Executors.newFixedThreadPool(VISITORS_AT_ONCE);
    for (Future<Boolean> done : threads.invokeAll(Collections.nCopies(VISITORS_AT_ONCE, visitor))) {
      done.get();
    }
    threads.shutdown();
  }

  /** Of one column of a class histogram. */
  private static double sum(List<String> classes, String lines, int column) {
    return classes.stream()
        .filter(line -> line.matches(lines))
        .mapToDouble(line -> Double.parseDouble(line.trim().split(" +", -1)[column]))
        .sum();
  }

  private static double bytesIn(Path folder) throws IOException {
    try (Stream<Path> logs = Files.list(folder)) {
      return logs.mapToDouble(log -> (double) log.toFile().length()).sum();
    }
  }
}
