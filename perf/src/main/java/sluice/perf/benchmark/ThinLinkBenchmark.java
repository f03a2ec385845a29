package sluice.perf.benchmark;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.KernelLink;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

/**
 * Fifteen subscribers take alerts and bulk over a link that is offered ten times what it carries.
 */
public final class ThinLinkBenchmark {
  static final double LINK_BYTES_PER_SECOND = 1e6;
  static final Feed ALERTS = new Feed("alerts", 5, 1000);
  static final Feed BULK = new Feed("bulk", 40, 16_000);
  static final int SUBSCRIBERS = 15;
  private static final int RUN_SECONDS = 12;
  private static final long USUAL_MEMORY = 1 << 28;
  private static final int REPEATS = 5;
  private static final String POLICY = "thin-link.yaml";

  private enum Variant {
    STOCK("stock"),
    TUNED("tuned"),
    SLUICE("Sluice"),
    SLUICE_COLD("Sluice, cold");

    final String label;

    Variant(String label) {
      this.label = label;
    }
  }

  /** Gives the URL for one more subscriber. */
  private interface Urls {
    String with(String options) throws IOException;
  }

  record Result(Reception alerts, double payloadPercent) {}

  private ThinLinkBenchmark() {}

  public static Table table() {
    return new Table(
        "Thin link: median (range) of " + REPEATS + " runs",
        "broker",
        "setup",
        "alerts arrived, %",
        "their p99, ms",
        "payload, % of the link");
  }

  public static Table fill(Table table) throws Exception {
    return fill(table, false);
  }

  /** Call {@link KernelLink#create} first. */
  public static Table fillInKernel(Table table) throws Exception {
    return fill(table, true);
  }

  private static Table fill(Table table, boolean inKernel) throws Exception {
    Map<Variant, List<Result>> results = new LinkedHashMap<>();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      for (Variant variant : Variant.values()) {
        results
            .computeIfAbsent(variant, key -> new ArrayList<>())
            .add(once(variant, inKernel, USUAL_MEMORY, RUN_SECONDS));
      }
    }
    results.forEach(
        (variant, runs) ->
            table.row(
                Brokers.name(),
                variant.label,
                spread(runs, run -> run.alerts().percentReceived()),
                spread(runs, run -> run.alerts().latencyMillis(99)),
                spread(runs, Result::payloadPercent)));
    return table;
  }

  /** Long enough for the held bulk to fill a small broker many times over. */
  public static void runForTenMinutes() throws Exception {
    Table table =
        new Table(
            "Thin link for ten minutes, with a 64 MB broker limit: one run",
            "alerts arrived, %",
            "their p50, ms",
            "their p99, ms",
            "payload, % of link");
    Result result = once(Variant.SLUICE, false, 64_000_000, 600);
    table.row(
        Table.number(result.alerts().percentReceived(), 1),
        Table.number(result.alerts().latencyMillis(50), 1),
        Table.number(result.alerts().latencyMillis(99), 1),
        Table.number(result.payloadPercent(), 1));
    table.print();
  }

  static String spread(List<Result> runs, Function<Result, Double> figure) {
    return Table.spread(runs.stream().map(figure).toList(), 1);
  }

  private static Result once(Variant variant, boolean inKernel, long memory, int seconds)
      throws Exception {
    Broker broker =
        variant == Variant.SLUICE || variant == Variant.SLUICE_COLD
            ? Brokers.withPolicy(Brokers.policy(POLICY))
            : Brokers.stock();
    return run(broker.with("memory", memory), variant, inKernel, seconds);
  }

  /** One usual run with Sluice, on a broker that has no policy yet and has not been started. */
  static Result onceWithSluice(Broker stock) throws Exception {
    return run(
        stock.withPolicy(Brokers.policy(POLICY)).with("memory", USUAL_MEMORY),
        Variant.SLUICE,
        false,
        RUN_SECONDS);
  }

  /** One run on the kernel's link, with Sluice under that policy. */
  static Result onceInKernel(String policy, int seconds) throws Exception {
    return run(
        Brokers.withPolicy(policy).with("memory", USUAL_MEMORY), Variant.SLUICE, true, seconds);
  }

  @SuppressWarnings("try") // The shaping is only there to be closed.
  private static Result run(Broker unstarted, Variant variant, boolean inKernel, int seconds)
      throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker = unstarted.start();
        ThinLink link = new ThinLink(broker.port("tcp"), LINK_BYTES_PER_SECOND);
        Closeable unused = inKernel ? KernelLink.shape() : () -> {}) {
      Urls urls =
          options ->
              inKernel ? KernelLink.url(broker, options) : broker.nativeUrl(link.port()) + options;
      for (int i = 0; i < SUBSCRIBERS; i++) {
        if (variant == Variant.TUNED) {
          exercise.subscribe(urls.with(""), "all", "alerts-" + i, ALERTS);
          exercise.subscribe(urls.with(Brokers.leastPrefetch()), "all", "bulk-" + i, BULK);
        } else {
          exercise.subscribe(urls.with(""), "all", "both-" + i, ALERTS, BULK);
        }
      }
      if (variant != Variant.SLUICE_COLD) {
        exercise.warmUp(broker.nativeUrl());
      }
      double payload = exercise.run(broker.nativeUrl(), seconds, () -> {});
      Brokers.requireNoFault(broker);
      return new Result(exercise.reception("all", ALERTS), 100 * payload / LINK_BYTES_PER_SECOND);
    }
  }
}
