package sluice.perf.benchmark;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

/** Limits, weights and guarantees, against the bytes counted on each consumer's socket over 5 s. */
public final class SharesBenchmark {
  private static final String CLASSES =
      """
      policies:
        - {when: {topic: high}, importance: high}
        - {when: {topic: low}, importance: low%s}
      """;
  private static final int WINDOW_SECONDS = 5;

  private SharesBenchmark() {}

  public static void run() throws Exception {
    Table table =
        new Table(
            "Shares of backlogged consumers over " + WINDOW_SECONDS + " s",
            "policy",
            "message",
            "class",
            "due, KB/s",
            "got, KB/s",
            "error, %");
    for (int bytes : List.of(500, 16_000)) {
      measure(
          table,
          "limit 500 KB/s",
          "policies: [{limit: {bandwidth: 500 KB/s}}]",
          bytes,
          Map.of("medium", 500.0));
      measure(
          table,
          "1 MB/s, weights 6:3:1",
          "capacity: {dispatch: 1 MB/s}\nscheduling: {weights: {high: 6, medium: 3, low: 1}}\n"
              + CLASSES.formatted(""),
          bytes,
          Map.of("high", 600.0, "medium", 300.0, "low", 100.0));
      measure(
          table,
          "1 MB/s, strict, low guaranteed",
          "capacity: {dispatch: 1 MB/s}\nscheduling: {strategy: strict}\n"
              + CLASSES.formatted(", guarantee: 200 KB/s"),
          bytes,
          Map.of("high", 800.0, "low", 200.0));
    }
    table.print();
  }

  private static void measure(
      Table table, String label, String policy, int bytes, Map<String, Double> due)
      throws Exception {
    Map<String, ThinLink> links = new TreeMap<>();
    try (Exercise exercise = new Exercise();
        Broker broker = Brokers.withPolicy(policy).start()) {
      for (Map.Entry<String, Double> share : due.entrySet()) {
        ThinLink link = ThinLink.unlimited(broker.port("tcp"));
        links.put(share.getKey(), link);
        exercise.subscribe(
            broker.nativeUrl(link.port()),
            "all",
            share.getKey(),
            new Feed(share.getKey(), 1.5 * 1000 * share.getValue() / bytes, bytes));
      }
      List<List<Long>> readings = new ArrayList<>();
      exercise.run(
          broker.nativeUrl(),
          WINDOW_SECONDS + 2,
          () -> readings.add(links.values().stream().map(ThinLink::bytesCarried).toList()));
      Brokers.requireNoFault(broker);
      int column = 0;
      for (String name : links.keySet()) {
        double got =
            (double) (readings.get(WINDOW_SECONDS + 1).get(column) - readings.get(1).get(column))
                / 1000
                / WINDOW_SECONDS;
        double wanted = requireNonNull(due.get(name));
        table.row(
            label,
            Table.number(bytes, 0) + " B",
            name,
            Table.number(wanted, 0),
            Table.number(got, 1),
            Table.number(100 * (got / wanted - 1), 1));
        column++;
      }
    } finally {
      for (ThinLink link : links.values()) {
        link.close();
      }
    }
  }
}
