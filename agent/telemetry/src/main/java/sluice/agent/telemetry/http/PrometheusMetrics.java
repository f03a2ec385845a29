package sluice.agent.telemetry.http;

import io.prometheus.metrics.config.EscapingScheme;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramIterationValue;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;

/**
 * Formats the agent's measurements as Prometheus metrics. Their labels come from the policy file
 * alone, so no traffic can add a series.
 */
public final class PrometheusMetrics {
  public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

  private static final double[] BOUNDS_SECONDS = {
    0.001,
    0.005,
    0.01,
    0.025,
    0.05,
    0.1,
    0.25,
    0.5,
    1,
    2.5,
    5,
    10,
    30,
    60,
    300,
    Double.POSITIVE_INFINITY
  };

  private final MetricSnapshots.Builder all = MetricSnapshots.builder();

  private PrometheusMetrics() {}

  public static String of(Sample sample) throws IOException {
    PrometheusMetrics metrics = new PrometheusMetrics();
    metrics.addHealth(sample);
    metrics.addPolicies(sample);
    metrics.addLinks(sample);
    metrics.addControl(sample);
    metrics.addFleet(sample);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, metrics.all.build(), EscapingScheme.DEFAULT);
    return text.toString("UTF-8");
  }

  private void addHealth(Sample sample) {
    List<Row> status = sample.all(RowKind.STATUS);
    Function<Row, Labels> none = row -> Labels.EMPTY;
    gauge(
        "working",
        "1 while a provider is hooked, a policy is in force and nothing has just failed open.",
        status,
        none,
        row -> flag(row.is("working")));
    gauge(
        "policy_rejected",
        "1 while the policy file on disk cannot be used.",
        status,
        none,
        row -> flag(row.is("rejected")));
    gauge(
        "policy_loaded_timestamp_seconds",
        "When the policy in force was loaded.",
        status,
        none,
        row -> row.number("loaded") / 1e3);
    gauge(
        "mode",
        "1 for the mode of the policy file.",
        status,
        row -> Labels.of("mode", row.text("mode")),
        row -> 1);
    counter(
        "faults",
        "Faults in Sluice, at each of which traffic passed unmanaged.",
        status,
        none,
        row -> row.number("faults"));
    gauge(
        "condition_holds",
        "1 while the condition holds.",
        sample.all(RowKind.CONDITION),
        row -> Labels.of("condition", row.name()),
        row -> flag(row.is("holds")));
  }

  private void addPolicies(Sample sample) {
    List<Row> policies = sample.everyPolicy();
    Function<Row, Labels> labels = row -> Labels.of("side", row.side(), "policy", row.name());
    for (CounterKind count : CounterKind.values()) {
      counter(
          count.key.replace('-', '_') + (count.key.endsWith("bytes") ? "" : "_messages"),
          count.meaning,
          policies,
          labels,
          row -> row.count(count));
    }
    gauge(
        "waiting_messages",
        "Messages that wait now.",
        policies,
        labels,
        row -> (double) row.number("waiting"));
    gauge(
        "jitter_seconds",
        "Jitter at the consumers, as in RFC 3550.",
        policies,
        labels,
        row -> row.number("jitter") / 1e9);
    HistogramSnapshot.Builder stages =
        HistogramSnapshot.builder()
            .name("sluice_stage_duration_seconds")
            .help("How long messages took in each stage.");
    sample.histograms.forEach(
        (tag, nanos) ->
            stages.dataPoint(
                HistogramSnapshot.HistogramDataPointSnapshot.builder()
                    .labels(
                        Labels.of("side", tag.side, "policy", tag.policy, "stage", tag.stage.key))
                    .classicHistogramBuckets(buckets(nanos))
                    .sum(nanos.getMean() * (double) nanos.getTotalCount() / 1e9)
                    .build()));
    all.metricSnapshot(stages.build());
  }

  private void addLinks(Sample sample) {
    Function<Row, Labels> labels =
        row ->
            Labels.of("side", row.side(), "link", row.name(), "importance", row.text("importance"));
    counter(
        "link_messages",
        "Messages that passed a link or a capacity.",
        sample.all(RowKind.CLASS),
        labels,
        Row::messages);
    counter(
        "link_bytes",
        "Bytes that passed a link or a capacity.",
        sample.all(RowKind.CLASS),
        labels,
        Row::bytes);
    gauge(
        "link_rate_bytes_per_second",
        "The rate of a link or a capacity, as stated or found.",
        sample.all(RowKind.PIPE),
        row -> Labels.of("link", row.name()),
        row -> (double) row.number("rate"));
  }

  private void addControl(Sample sample) {
    List<Row> caps = sample.all(RowKind.CAP);
    Function<Row, Labels> cap = row -> Labels.of("cap", row.name());
    gauge(
        "subscribers",
        "Subscribers that count towards the cap.",
        caps,
        cap,
        row -> (double) row.number("subscribers"));
    gauge("subscriber_cap", "The cap in force.", caps, cap, row -> (double) row.number("cap"));
    counter(
        "refused_subscribers",
        "Attempts to subscribe that the cap refused.",
        caps,
        cap,
        row -> row.number("turned-away"));
    counter(
        "would_refuse_subscribers",
        "Those that it would have refused, had the file been enforced.",
        caps,
        cap,
        row -> row.number("would-turn-away"));
    gauge(
        "forecast_subscribers",
        "The highest demand that is expected within the horizon.",
        caps,
        cap,
        row -> (double) row.number("forecast"));
    gauge(
        "scale_out",
        "1 while demand is expected to pass the cap.",
        caps,
        cap,
        row -> flag(row.is("scale-out")));
    List<Row> targets = sample.all(RowKind.TARGET);
    Function<Row, Labels> policy = row -> Labels.of("policy", row.name());
    gauge(
        "target_seconds",
        "The p99 of waiting that the policy asks for.",
        targets,
        policy,
        row -> row.number("p99") / 1e9);
    gauge(
        "target_boost",
        "The factor on the policy's weight.",
        targets,
        policy,
        row -> row.decimal("boost"));
    gauge(
        "target_out_of_reach",
        "1 while no boost can meet the target.",
        targets,
        policy,
        row -> flag(row.is("out-of-reach")));
    gauge(
        "handlers",
        "Listener calls that may run at once.",
        sample.all(RowKind.HANDLERS),
        row -> Labels.EMPTY,
        row -> (double) row.number("calls"));
  }

  private void addFleet(Sample sample) {
    List<Row> fleet = sample.all(RowKind.FLEET);
    gauge(
        "fleet_alarms",
        "Connections and bridges of this broker that are under alarm.",
        fleet,
        row -> Labels.EMPTY,
        row -> (double) row.number("alarms"));
    counter(
        "fleet_ignored_messages",
        "Control messages that were malformed, foreign or stale.",
        fleet,
        row -> Labels.EMPTY,
        row -> row.number("malformed") + row.number("foreign") + row.number("stale"));
    gauge(
        "fleet_broker_heard",
        "1 while that broker's agent is heard from.",
        sample.all(RowKind.BROKER),
        row -> Labels.of("broker", row.name()),
        row -> flag(row.is("heard")));
    List<Row> bridges = sample.all(RowKind.CONNECTION);
    bridges.removeIf(
        row ->
            !row.text("type").equals("bridge")
                || row.text("peer").isEmpty()
                || row.text("round-trip").isEmpty());
    gauge(
        "fleet_bridge_round_trip_seconds",
        "The round trip of the bridge to that broker, while it is up.",
        bridges,
        row -> Labels.of("broker", row.text("peer")),
        row -> row.decimal("round-trip") / 1e3);
    Function<Row, Labels> budget = row -> Labels.of("link", row.name());
    gauge(
        "fleet_slice_bytes_per_second",
        "This JVM's part of a budget.",
        sample.all(RowKind.SLICE),
        budget,
        row -> (double) row.number("rate"));
    gauge(
        "fleet_slice_leased",
        "1 while the keeper is heard; else the slice is the safe share.",
        sample.all(RowKind.SLICE),
        budget,
        row -> flag(row.is("leased")));
  }

  private void gauge(
      String name,
      String help,
      List<Row> rows,
      Function<Row, Labels> labels,
      ToDoubleFunction<Row> value) {
    GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("sluice_" + name).help(help);
    distinct(rows, labels)
        .forEach(
            (its, row) ->
                gauge.dataPoint(
                    GaugeSnapshot.GaugeDataPointSnapshot.builder()
                        .labels(its)
                        .value(value.applyAsDouble(row))
                        .build()));
    all.metricSnapshot(gauge.build());
  }

  private void counter(
      String name,
      String help,
      List<Row> rows,
      Function<Row, Labels> labels,
      ToLongFunction<Row> value) {
    CounterSnapshot.Builder counter = CounterSnapshot.builder().name("sluice_" + name).help(help);
    distinct(rows, labels)
        .forEach(
            (its, row) ->
                counter.dataPoint(
                    CounterSnapshot.CounterDataPointSnapshot.builder()
                        .labels(its)
                        .value((double) value.applyAsLong(row))
                        .build()));
    all.metricSnapshot(counter.build());
  }

  /** Keeps one row for each set of labels, since a link can be named like a capacity. */
  private static Map<Labels, Row> distinct(List<Row> rows, Function<Row, Labels> labels) {
    return rows.stream().collect(Collectors.toMap(labels, row -> row, (first, second) -> first));
  }

  private static ClassicHistogramBuckets buckets(Histogram nanos) {
    long[] counts = new long[BOUNDS_SECONDS.length];
    int bucket = 0;
    for (HistogramIterationValue step : nanos.recordedValues()) {
      while (nanos.medianEquivalentValue(step.getValueIteratedTo()) / 1e9
          > BOUNDS_SECONDS[bucket]) {
        bucket++;
      }
      counts[bucket] += step.getCountAtValueIteratedTo();
    }
    return ClassicHistogramBuckets.of(BOUNDS_SECONDS, counts);
  }

  private static double flag(boolean set) {
    return set ? 1 : 0;
  }
}
