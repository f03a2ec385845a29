package sluice.perf.benchmark;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Pictures;
import sluice.testbed.ThinLink;

/** {@code dispatch: auto} on a link that changes, and on one that is never full. */
public final class AutoRateBenchmark {
  private static final Feed ALERTS = new Feed("alerts", 5, 1000);
  private static final Feed BULK = new Feed("bulk", 40, 16_000);
  private static final int SUBSCRIBERS = 15;
  private static final int MEASURED_SECONDS = 12;
  private static final int RUNS = 3;

  /** A rate of the link, and the seconds that Sluice has to find it. */
  private record Phase(double rate, int settling) {}

  private static final List<Phase> PHASES =
      List.of(new Phase(1e6, 8), new Phase(1e6 / 3, 10), new Phase(1e6, 10), new Phase(3e6, 10));

  private static final String POLICY =
      "capacity: {dispatch: %s}\npolicies: [{when: {topic: alerts}, importance: critical}]";

  private static final String FIT =
      """
    capacity: {dispatch: auto}
    shapers: {large: {resize: 800x600}, medium: {resize: 480x360}, small: {resize: 240x180}}
    policies: [{when: {topic: images}, shape: {fit: [large, medium, small]}}]
    """;

  private AutoRateBenchmark() {}

  public static void runOnThinLink() throws Exception {
    Map<String, List<double[][]>> results = new LinkedHashMap<>();
    results.put("stock", List.<double[][]>of(thinLink(Brokers.stock())));
    results.put(
        "dispatch: 930 KB/s",
        List.<double[][]>of(thinLink(Brokers.withPolicy(POLICY.formatted("930 KB/s")))));
    for (int run = 0; run < RUNS; run++) {
      results
          .computeIfAbsent("dispatch: auto", key -> new ArrayList<>())
          .add(thinLink(Brokers.withPolicy(POLICY.formatted("auto"))));
    }
    Table table =
        new Table(
            "A link that changes: median (range) of " + RUNS + " runs of auto",
            "setup",
            "link, KB/s",
            "alerts' p99, ms",
            "payload, % of link");
    results.forEach(
        (setup, runs) -> {
          for (int i = 0; i < PHASES.size(); i++) {
            int phase = i;
            table.row(
                setup,
                Table.number(PHASES.get(phase).rate() / 1e3, 0),
                Table.spread(runs.stream().map(run -> run[phase][0]).toList(), 1),
                Table.spread(runs.stream().map(run -> run[phase][1]).toList(), 1));
          }
        });
    table.print();
  }

  public static void runWithFit() throws Exception {
    Feed images = new Feed("images", 5, Pictures.jpeg(1280, 960));
    List<Phase> phases = PHASES.subList(0, 3);
    Table table =
        new Table(
            "fit, 5 images a second: one run each",
            "setup",
            "link, KB/s",
            "mean size, KB",
            "p99, ms");
    for (boolean managed : new boolean[] {false, true}) {
      try (Exercise exercise = new Exercise();
          Broker broker = (managed ? Brokers.withPolicy(FIT) : Brokers.stock()).start();
          ThinLink link = new ThinLink(broker.port("tcp"), phases.get(0).rate())) {
        exercise.subscribe(broker.nativeUrl(link.port()), "all", "reader", images);
        play(phases, exercise, broker, link);
        Reception got = exercise.reception("all", images);
        for (int i = 0; i < phases.size(); i++) {
          long from = exercise.nanosAt(endOf(i) - MEASURED_SECONDS);
          long until = exercise.nanosAt(endOf(i));
          table.row(
              managed ? "dispatch: auto" : "stock",
              Table.number(phases.get(i).rate() / 1e3, 0),
              Table.number(
                  got.arrivals().stream()
                          .filter(each -> each.nanos() >= from && each.nanos() < until)
                          .mapToLong(Reception.Arrival::bytes)
                          .average()
                          .orElse(0)
                      / 1e3,
                  0),
              Table.number(
                  Reception.percentile(
                      got.latenciesOfThoseDue(from, until),
                      images.perSecond() * MEASURED_SECONDS,
                      99),
                  0));
        }
      }
    }
    table.print();
  }

  /** Flat out on loopback, where the cores are what is scarce. */
  public static void runUncongested() throws Exception {
    Table table =
        new Table(
            "dispatch: auto on loopback: median (range) of 5 pairs of brokers",
            "destination",
            "consumers",
            "stock, messages/s",
            "ratio");
    for (int consumers : new int[] {1, 4}) {
      String kind = consumers == 1 ? "queue" : "topic";
      List<OverheadBenchmark.Pair> pairs = new ArrayList<>();
      for (int pair = 0; pair < 5; pair++) {
        pairs.add(
            OverheadBenchmark.inBrokers("capacity: {dispatch: auto}", kind + "://load", consumers));
      }
      table.row(
          kind,
          String.valueOf(consumers),
          Table.spread(pairs.stream().map(OverheadBenchmark.Pair::stockPerSecond).toList(), 0),
          Table.spread(pairs.stream().map(OverheadBenchmark.Pair::rateRatio).toList(), 3));
    }
    table.print();
  }

  /** For each phase, the alerts' p99 and the payload's share. */
  static double[][] thinLink(Broker unstarted) throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker = unstarted.start();
        ThinLink link = new ThinLink(broker.port("tcp"), PHASES.get(0).rate())) {
      for (int i = 0; i < SUBSCRIBERS; i++) {
        exercise.subscribe(broker.nativeUrl(link.port()), "all", "both-" + i, ALERTS, BULK);
      }
      play(PHASES, exercise, broker, link);
      Reception alerts = exercise.reception("all", ALERTS);
      double[][] figures = new double[PHASES.size()][];
      for (int i = 0; i < figures.length; i++) {
        long from = exercise.nanosAt(endOf(i) - MEASURED_SECONDS);
        long until = exercise.nanosAt(endOf(i));
        long bytes =
            alerts.bytesBetween(from, until)
                + exercise.reception("all", BULK).bytesBetween(from, until);
        figures[i] =
            new double[] {
              Reception.percentile(
                  alerts.latenciesOfThoseDue(from, until),
                  ALERTS.perSecond() * SUBSCRIBERS * MEASURED_SECONDS,
                  99),
              100.0 * (double) bytes / MEASURED_SECONDS / PHASES.get(i).rate()
            };
      }
      return figures;
    }
  }

  /**
   * The link changes a second after each phase, so that its last messages still meet that phase's
   * rate.
   */
  private static void play(List<Phase> phases, Exercise exercise, Broker broker, ThinLink link)
      throws Exception {
    AtomicInteger clock = new AtomicInteger();
    exercise.run(
        broker.nativeUrl(),
        endOf(phases.size() - 1),
        () -> {
          int second = clock.incrementAndGet();
          IntStream.range(1, phases.size())
              .filter(i -> second == endOf(i - 1) + 1)
              .forEach(i -> link.changeRate(phases.get(i).rate()));
        });
    Brokers.requireNoFault(broker);
    link.changeRate(Double.POSITIVE_INFINITY); // Or closing would wait for all that is under way.
  }

  private static int endOf(int phase) {
    return phase
        + PHASES.stream()
            .limit(phase + 1L)
            .mapToInt(each -> each.settling() + MEASURED_SECONDS)
            .sum();
  }
}
