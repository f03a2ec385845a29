package sluice.perf.demo;

import jakarta.jms.JMSException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Pictures;
import sluice.testbed.Reports;
import sluice.testbed.ThinLink;

/**
 * A search-and-rescue exercise, without and with the agent. Who takes what, and how much it matters
 * to them, follows the scenario of QED (see the architecture page).
 */
public final class RescueDemo {
  private static final double LINK_BYTES_PER_SECOND = 1e6;
  private static final int RUN_SECONDS = 15;
  private static final Feed RESCUE = new Feed("images.rescue", 2, 20_000);
  private static final Feed AERIAL = new Feed("images.aerial", 25, aerialPicture());
  private static final Feed GPS = new Feed("gps.track", 10, 400);
  private static final Feed SHELTERS = new Feed("shelter.info", 2, 1000);
  private static final Feed CAPACITY = new Feed("shelter.capacity", 2, 500);

  private static final Path LOG = Path.of("target", "rescue.hlog");
  private static final Path PAGE = Path.of("target", "report.html");

  private record Row(String group, Feed feed, String what, String importance) {}

  private static final List<Row> ROWS =
      List.of(
          new Row("crew", RESCUE, "rescue images", "high"),
          new Row("crew", GPS, "GPS tracks", "medium"),
          new Row("crew", SHELTERS, "shelter news", "medium"),
          new Row("analyst", AERIAL, "aerial images", "medium"),
          new Row("analyst", GPS, "GPS tracks", "low"),
          new Row("analyst", CAPACITY, "shelter capacity", "low"));

  private RescueDemo() {}

  public static void run() throws Exception {
    System.out.println(
        "Search and rescue: 3 ground crews and 8 analysts share one 1 MB/s link, and");
    System.out.println(
        "drones offer it 8 MB/s of aerial images. The policy is perf/policies/rescue.yaml.\n");
    Exercise without = exercise("without Sluice", Brokers.stock());
    Exercise with = exercise("with Sluice   ", Brokers.withPolicy(Brokers.policy("rescue.yaml")));
    Table table =
        new Table(
            "The share of messages that arrived, their size, and their delay (median / p99)",
            "who",
            "what",
            "importance",
            "without Sluice",
            "with Sluice");
    for (Row row : ROWS) {
      table.row(
          row.group(),
          row.what(),
          row.importance(),
          cell(without.reception(row.group(), row.feed())),
          cell(with.reception(row.group(), row.feed())));
    }
    table.print();
    System.out.println(
        "While the link is congested, aerial images are shrunk, and a newer one replaces one that waits.");
    System.out.println("Sluice's own report of the run is " + PAGE.toAbsolutePath().toUri());
  }

  private static Exercise exercise(String label, Broker broker) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker running = broker.start();
        ThinLink link = new ThinLink(running.port("tcp"), LINK_BYTES_PER_SECOND)) {
      running.sluiceLines().forEach(System.out::println);
      System.out.print(label + " ");
      subscribe(exercise, running.nativeUrl(link.port()), "crew", 3);
      subscribe(exercise, running.nativeUrl(link.port()), "analyst", 8);
      double payload = exercise.run(running.nativeUrl(), RUN_SECONDS, () -> System.out.print('.'));
      Brokers.requireNoFault(running);
      System.out.println(
          " payload filled "
              + Table.number(100 * payload / LINK_BYTES_PER_SECOND, 0)
              + "% of the link");
      if (Files.isDirectory(running.logs())) {
        running.jvm().awaitExit();
        writePage(running.logs());
      }
      return exercise;
    }
  }

  /** Keeps the log, which the broker's folder would take with it. */
  private static void writePage(Path logs) throws IOException, InterruptedException {
    try (Stream<Path> only = Files.list(logs)) {
      Files.copy(only.findFirst().orElseThrow(), LOG, StandardCopyOption.REPLACE_EXISTING);
    }
    Reports.text("report", LOG.toString(), "--html", PAGE.toString());
  }

  private static void subscribe(Exercise exercise, String url, String group, int members)
      throws JMSException {
    Feed[] feeds =
        ROWS.stream().filter(row -> row.group().equals(group)).map(Row::feed).toArray(Feed[]::new);
    for (int i = 1; i <= members; i++) {
      exercise.subscribe(url, group, group + "-" + i, feeds);
    }
  }

  private static byte[] aerialPicture() {
    try {
      return Pictures.jpeg(480, 360);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String cell(Reception got) {
    return "%3s%%  %4s KB  %6s / %6s ms"
        .formatted(
            Table.number(got.percentReceived(), 0),
            Table.number(got.meanBytes() / 1000, 1),
            Table.number(got.latencyMillis(50), 0),
            Table.number(got.latencyMillis(99), 0));
  }
}
