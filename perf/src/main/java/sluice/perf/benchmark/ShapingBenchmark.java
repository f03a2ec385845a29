package sluice.perf.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Pictures;
import sluice.testbed.ThinLink;

/** The bandwidth, image and XML experiments of the QED paper (see the architecture page). */
public final class ShapingBenchmark {
  private static final int RUN_SECONDS = 10;
  private static final int WARM_UP_SECONDS = 4;
  private static final String[] HEADINGS = {
    "traffic", "treatment", "KB each", "delivered, %", "p50, ms", "p99, ms", "jitter, ms"
  };
  private static final String STYLESHEET =
      """
      <xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
        <xsl:template match="/areas"><areas><xsl:copy-of select="area[priority &lt;= %d]"/></areas></xsl:template>
      </xsl:stylesheet>
      """;

  private ShapingBenchmark() {}

  public static void run() throws Exception {
    narrowLink();
    Table images = new Table("280 KB images on a 1 MB/s link", HEADINGS);
    for (int perSecond : new int[] {5, 10}) {
      Feed feed = new Feed("images", perSecond, Pictures.jpeg(1280, 960));
      for (String shaper : List.of("", "resize: 480x360", "crop: 480x360", "quality: 0.11")) {
        measure(images, feed, 1e6, shaper);
      }
    }
    images.print();
    Table xml = new Table("300 KB of XML on a 100 Mbit/s link", HEADINGS);
    for (String shaper : List.of("", "xslt: half.xsl", "xslt: quarter.xsl")) {
      measure(xml, new Feed("areas", 50, areas(300_000)), 12.5e6, shaper);
    }
    xml.print();
  }

  private static void narrowLink() throws Exception {
    Table table =
        new Table(
            "3 publishers of 1 KB a second, and 15 subscribers on 40 KB/s, for 60 s", HEADINGS);
    Feed[] feeds =
        Stream.of("high", "medium", "low")
            .map(name -> new Feed(name, 1, areas(1000)))
            .toArray(Feed[]::new);
    String ranked =
        """
        capacity: {dispatch: 37 KB/s}
        scheduling: {strategy: strict}
        shapers: {packed: {compress: all}}
        policies:
          - {when: {topic: high}, importance: high}
          - {when: {topic: low}, importance: low}
        """;
    for (String treatment : List.of("stock", "importance", "importance, low compressed")) {
      String policy =
          ranked
              + (treatment.endsWith("compressed") ? "  - {when: {topic: low}, shape: packed}" : "");
      try (Exercise exercise = new Exercise();
          Broker broker =
              (treatment.equals("stock") ? Brokers.stock() : Brokers.withPolicy(policy)).start();
          ThinLink link = new ThinLink(broker.port("tcp"), 40_000)) {
        for (int i = 0; i < 15; i++) {
          exercise.subscribe(broker.nativeUrl(link.port()), "all", "reader-" + i, feeds);
        }
        exercise.run(broker.nativeUrl(), 60, () -> {});
        Brokers.requireNoFault(broker);
        for (Feed feed : feeds) {
          addRow(table, feed.topic(), treatment, exercise.reception("all", feed));
        }
      }
    }
    table.print();
  }

  private static void measure(Table table, Feed feed, double linkBytesPerSecond, String shaper)
      throws Exception {
    Broker given =
        shaper.isEmpty()
            ? Brokers.stock()
            : Brokers.withPolicy(
                "shapers: {s: {"
                    + shaper
                    + "}}\npolicies: [{when: {topic: "
                    + feed.topic()
                    + "}, shape: s}]");
    Files.writeString(given.policyFile().resolveSibling("half.xsl"), STYLESHEET.formatted(2));
    Files.writeString(given.policyFile().resolveSibling("quarter.xsl"), STYLESHEET.formatted(1));
    try (Broker broker = given.start();
        ThinLink link = new ThinLink(broker.port("tcp"), linkBytesPerSecond)) {
      receive(broker, broker.nativeUrl(), feed, WARM_UP_SECONDS);
      addRow(
          table,
          Table.number(feed.perSecond(), 0) + "/s",
          shaper.isEmpty() ? "stock" : shaper,
          receive(broker, broker.nativeUrl(link.port()), feed, RUN_SECONDS));
    }
  }

  private static Reception receive(Broker broker, String url, Feed feed, int seconds)
      throws Exception {
    try (Exercise exercise = new Exercise()) {
      exercise.subscribe(url, "all", "reader-" + seconds, feed);
      exercise.run(broker.nativeUrl(), seconds, () -> {});
      Brokers.requireNoFault(broker);
      return exercise.reception("all", feed);
    }
  }

  private static void addRow(Table table, String traffic, String treatment, Reception got) {
    table.row(
        traffic,
        treatment,
        Table.number(got.meanBytes() / 1000, 0),
        Table.number(got.percentReceived(), 0),
        Table.number(got.latencyMillis(50), 0),
        Table.number(got.latencyMillis(99), 0),
        Table.number(got.jitterMillis(), 0));
  }

  /** Tracked areas of four priorities, as in the paper. */
  private static byte[] areas(int bytes) {
    Random random = new Random(1);
    StringBuilder xml = new StringBuilder("<areas>");
    for (int area = 0; xml.length() < bytes - 200; area++) {
      xml.append(
          String.format(
              Locale.ROOT,
              "<area><priority>%d</priority><imageSize>%d</imageSize><coordinates>%.5f %.5f</coordinates><description>Sector %d: flooded roads, no damage seen to the buildings</description></area>",
              area % 4 + 1,
              random.nextInt(500_000),
              random.nextDouble(90),
              random.nextDouble(180),
              area));
    }
    return String.format(Locale.ROOT, "%-" + bytes + "s", xml + "</areas>").getBytes(UTF_8);
  }
}
