package sluice.perf.benchmark;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.perf.support.Usage;
import sluice.testbed.Broker;
import sluice.testbed.Pictures;
import sluice.testbed.Threads;

/** What more subscribers add to the cost of shaping, and how {@code fit} follows a link. */
public final class VersionsBenchmark {
  private static final int PHASE_SECONDS = 10;
  private static final String FIT =
      """
      capacity: {dispatch: %d KB/s}
      shapers: {large: {resize: 800x600}, medium: {resize: 480x360}, small: {resize: 240x180}}
      policies: [{when: {topic: images}, shape: {fit: [large, medium, small]}}]
      """;

  private VersionsBenchmark() {}

  public static void run() throws Exception {
    Feed images = new Feed("images", 5, Pictures.jpeg(1280, 960));
    sharing(images);
    fit(images);
  }

  private static void sharing(Feed images) throws Exception {
    List<Double> one = new ArrayList<>();
    List<Double> fifteen = new ArrayList<>();
    List<Double> ratios = new ArrayList<>();
    try (Broker broker =
        Brokers.withPolicy(
                "shapers: {s: {resize: 480x360}}\npolicies: [{when: {topic: images}, shape: s}]")
            .start()) {
      shapingMillis(broker, images, 15); // Warms it up.
      for (int round = 0; round < 3; round++) {
        one.add(shapingMillis(broker, images, 1));
        fifteen.add(shapingMillis(broker, images, 15));
        ratios.add(fifteen.get(round) / one.get(round));
      }
    }
    Table table =
        new Table(
            "CPU of the shaping threads for each image, 3 rounds",
            "1 subscriber, ms",
            "15 subscribers, ms",
            "ratio");
    table.row(Table.spread(one, 1), Table.spread(fifteen, 1), Table.spread(ratios, 2));
    table.print();
  }

  private static double shapingMillis(Broker broker, Feed images, int subscribers)
      throws Exception {
    try (Exercise exercise = new Exercise()) {
      for (int i = 0; i < subscribers; i++) {
        exercise.subscribe(broker.nativeUrl(), "all", "reader-" + i, images);
      }
      exercise.warmUp(broker.nativeUrl()); // Idle threads end, and their time with them.
      long before = shapingNanos(broker);
      exercise.run(broker.nativeUrl(), PHASE_SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      return (double) (shapingNanos(broker) - before)
          / 1e6
          * subscribers
          / (double) exercise.reception("all", images).received();
    }
  }

  private static long shapingNanos(Broker broker) throws Exception {
    return Usage.cpuNanos(broker.jvm(), "sluice-shape");
  }

  private static void fit(Feed images) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker = Brokers.withPolicy(FIT.formatted(1000)).start()) {
      exercise.subscribe(broker.nativeUrl(), "all", "reader", images);
      exercise.warmUp(broker.nativeUrl());
      List<Long> edits = new CopyOnWriteArrayList<>();
      Threads.start(
          "edits",
          () -> {
            for (int rate : new int[] {200, 1000}) {
              SECONDS.sleep(PHASE_SECONDS);
              edits.add(System.nanoTime());
              broker.reload(FIT.formatted(rate));
            }
          });
      exercise.run(broker.nativeUrl(), 3 * PHASE_SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      edits.add(System.nanoTime());

      Reception got = exercise.reception("all", images);
      Table table =
          new Table(
              "fit, 5 images a second: "
                  + Table.number(got.percentReceived(), 1)
                  + "% delivered, the slowest in "
                  + Table.number(got.latencyMillis(100), 0)
                  + " ms",
              "edit",
              "KB before",
              "KB afterwards",
              "from the edit until the size has settled, ms");
      for (int i = 0; i < 2; i++) {
        long from = edits.get(i);
        long until = edits.get(i + 1);
        List<Reception.Arrival> all =
            got.arrivals().stream().filter(arrival -> arrival.nanos() < until).toList();
        int settled = all.size() - 1;
        while (settled > 0 && all.get(settled - 1).bytes() == all.get(settled).bytes()) {
          settled--;
        }
        long before =
            all.get((int) all.stream().filter(arrival -> arrival.nanos() < from).count() - 1)
                .bytes();
        table.row(
            i == 0 ? "1,000 to 200 KB/s" : "back to 1,000 KB/s",
            Table.number((double) before / 1000, 0),
            Table.number((double) all.get(settled).bytes() / 1000, 0),
            Table.number((double) (all.get(settled).nanos() - from) / 1e6, 0));
      }
      table.print();
    }
  }
}
