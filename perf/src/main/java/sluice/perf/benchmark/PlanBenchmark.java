package sluice.perf.benchmark;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import sluice.perf.support.Brokers;
import sluice.perf.support.Exercise;
import sluice.perf.support.Feed;
import sluice.perf.support.Reception;
import sluice.perf.support.Table;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.ThinLink;

/** What {@code plan} predicts for the thin link, against live runs of it. */
public final class PlanBenchmark {
  private static final List<Feed> FEEDS = List.of(ThinLinkBenchmark.ALERTS, ThinLinkBenchmark.BULK);
  private static final int RUN_SECONDS = 15;
  private static final int REPEATS = 3;

  /** {@code plan} leaves out as much. */
  private static final int SETTLED_SECOND = RUN_SECONDS / 5;

  private record Figures(double bytesPerSecond, double p99Millis) {}

  private PlanBenchmark() {}

  public static void run() throws Exception {
    List<Map<Feed, Figures>> runs = new ArrayList<>();
    for (int repeat = 0; repeat < REPEATS; repeat++) {
      runs.add(live());
    }
    Table table =
        new Table(
            "plan against the thin link: median (range) of " + REPEATS + " runs",
            "class",
            "predicted payload, KB/s",
            "over the live run's",
            "predicted p99, ms",
            "over the live run's");
    JsonNode outcomes = predict().path("outcomes");
    for (int i = 0; i < FEEDS.size(); i++) {
      Feed feed = FEEDS.get(i);
      double rate =
          outcomes.get(i).path("throughput").asDouble()
              * feed.bytes()
              * ThinLinkBenchmark.SUBSCRIBERS;
      double p99 = outcomes.get(i).path("p99").asDouble();
      List<Figures> live = runs.stream().map(run -> run.get(feed)).toList();
      table.row(
          feed.topic(),
          Table.number(rate / 1000, 1),
          Table.spread(live.stream().map(each -> rate / each.bytesPerSecond()).toList(), 3),
          Table.number(p99, 1),
          Table.spread(live.stream().map(each -> p99 / each.p99Millis()).toList(), 2));
    }
    table.print();
  }

  private static JsonNode predict() throws Exception {
    List<String> command =
        new ArrayList<>(
            List.of(
                "plan",
                "policies/thin-link.yaml",
                "--sweep=1",
                "--line=1MB/s",
                "--duration=" + RUN_SECONDS + "s"));
    for (Feed feed : FEEDS) {
      command.add(
          "--class=topic: %s, rate: %s/s, size: %d B, consumers: %d, arrivals: steady"
              .formatted(
                  feed.topic(), feed.perSecond(), feed.bytes(), ThinLinkBenchmark.SUBSCRIBERS));
    }
    return Reports.json(command.toArray(String[]::new));
  }

  private static Map<Feed, Figures> live() throws Exception {
    try (Exercise exercise = new Exercise();
        Broker broker = Brokers.withPolicy(Brokers.policy("thin-link.yaml")).start();
        ThinLink link = new ThinLink(broker.port("tcp"), ThinLinkBenchmark.LINK_BYTES_PER_SECOND)) {
      for (int i = 0; i < ThinLinkBenchmark.SUBSCRIBERS; i++) {
        exercise.subscribe(
            broker.nativeUrl(link.port()), "all", "both-" + i, FEEDS.toArray(Feed[]::new));
      }
      exercise.warmUp(broker.nativeUrl());
      exercise.run(broker.nativeUrl(), RUN_SECONDS, () -> {});
      Brokers.requireNoFault(broker);
      return Map.of(
          FEEDS.get(0),
          figures(exercise, FEEDS.get(0)),
          FEEDS.get(1),
          figures(exercise, FEEDS.get(1)));
    }
  }

  private static Figures figures(Exercise exercise, Feed feed) {
    Reception reception = exercise.reception("all", feed);
    long from = exercise.nanosAt(SETTLED_SECOND);
    long until = exercise.nanosAt(RUN_SECONDS);
    double[] millis =
        reception.arrivals().stream()
            .filter(each -> each.nanos() >= from && each.nanos() < until)
            .mapToDouble(each -> (double) each.latencyNanos() / 1e6)
            .sorted()
            .toArray();
    return new Figures(
        (double) reception.bytesBetween(from, until) / (RUN_SECONDS - SETTLED_SECOND),
        Reception.percentile(millis, millis.length, 99));
  }
}
