package sluice.agent.telemetry.http;

import io.prometheus.metrics.config.EscapingScheme;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.ClassicHistogramBuckets;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.HistogramSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramIterationValue;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;

/**
 * Formats the agent's measurements as Prometheus metrics. Their labels come from the policy file,
 * except for the few busiest keys, so traffic cannot add series without bound.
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
    metrics.addKeys(sample);
    metrics.addControl(sample);
    metrics.addFleet(sample);
    ByteArrayOutputStream text = new ByteArrayOutputStream();
    PrometheusTextFormatWriter.create().write(text, metrics.all.build(), EscapingScheme.DEFAULT);
    return text.toString("UTF-8");
  }

  private void addHealth(Sample sample) {
    new Series(sample.all(RowKind.STATUS), row -> Labels.EMPTY)
        .gauge(
            "working",
            "1 while a provider is hooked, a policy is in force and nothing has just failed open.",
            flag("working"))
        .gauge(
            "policy_rejected", "1 while the policy file on disk cannot be used.", flag("rejected"))
        .gauge(
            "policy_loaded_timestamp_seconds",
            "When the policy in force was loaded.",
            row -> row.number("loaded") / 1e3)
        .counter(
            "faults",
            "Faults in Sluice, at each of which traffic passed unmanaged.",
            number("faults"));
    new Series(sample.all(RowKind.STATUS), row -> Labels.of("mode", row.text("mode")))
        .gauge("mode", "1 for the mode of the policy file.", row -> 1);
    new Series(sample.all(RowKind.CONDITION), nameAs("condition"))
        .gauge("condition_holds", "1 while the condition holds.", flag("holds"));
  }

  private void addPolicies(Sample sample) {
    Series policies =
        new Series(
            sample.everyPolicy(), row -> Labels.of("side", row.side(), "policy", row.name()));
    for (CounterKind count : CounterKind.values()) {
      String name = count.key.replace('-', '_') + (count.key.endsWith("bytes") ? "" : "_messages");
      policies.counter(name, count.meaning, number(count.key));
    }
    policies.gauge("waiting_messages", "Messages that wait now.", number("waiting"));
    policies.gauge("jitter_seconds", "Jitter at the consumers, as in RFC 3550.", seconds("jitter"));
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
    new Series(sample.all(RowKind.CLASS), labels)
        .counter("link_messages", "Messages that passed a link or a capacity.", Row::messages)
        .counter("link_bytes", "Bytes that passed a link or a capacity.", Row::bytes);
    new Series(sample.all(RowKind.PIPE), nameAs("link"))
        .gauge(
            "link_rate_bytes_per_second",
            "The rate of a link or a capacity, as stated or found.",
            number("rate"));
  }

  private void addKeys(Sample sample) {
    new Series(
            sample.all(RowKind.KEY),
            row ->
                Labels.of(
                    "queue",
                    row.text("destination"),
                    "key",
                    row.name(),
                    "importance",
                    row.text("importance")))
        .gauge("key_waiting_messages", "Messages of one of the busiest keys.", number("messages"))
        .gauge(
            "key_wait_seconds", "How long the key's first message has waited.", seconds("waited"))
        .gauge(
            "key_share",
            "The key's part of its queue's recent deliveries.",
            row -> row.decimal("share"));
  }

  private void addControl(Sample sample) {
    new Series(sample.all(RowKind.CAP), nameAs("cap"))
        .gauge("subscribers", "Subscribers that count towards the cap.", number("subscribers"))
        .gauge("subscriber_cap", "The cap in force.", number("cap"))
        .counter(
            "refused_subscribers",
            "Attempts to subscribe that the cap refused.",
            number("turned-away"))
        .counter(
            "would_refuse_subscribers",
            "Those that it would have refused, had the file been enforced.",
            number("would-turn-away"))
        .gauge(
            "forecast_subscribers",
            "The highest demand that is expected within the horizon.",
            number("forecast"))
        .gauge("scale_out", "1 while demand is expected to pass the cap.", flag("scale-out"));
    new Series(sample.all(RowKind.TARGET), nameAs("policy"))
        .gauge("target_seconds", "The p99 of waiting that the policy asks for.", seconds("p99"))
        .gauge("target_boost", "The factor on the policy's weight.", row -> row.decimal("boost"))
        .gauge(
            "target_out_of_reach", "1 while no boost can meet the target.", flag("out-of-reach"));
    new Series(sample.all(RowKind.HANDLERS), row -> Labels.EMPTY)
        .gauge("handlers", "Listener calls that may run at once.", number("calls"));
  }

  private void addFleet(Sample sample) {
    new Series(sample.all(RowKind.FLEET), row -> Labels.EMPTY)
        .gauge(
            "fleet_alarms",
            "Connections and bridges of this broker that are under alarm.",
            number("alarms"))
        .counter(
            "fleet_ignored_messages",
            "Control messages that were malformed, foreign or stale.",
            row ->
                (double) (row.number("malformed") + row.number("foreign") + row.number("stale")));
    new Series(sample.all(RowKind.BROKER), nameAs("broker"))
        .gauge("fleet_broker_heard", "1 while that broker's agent is heard from.", flag("heard"));
    List<Row> bridges = sample.all(RowKind.CONNECTION);
    bridges.removeIf(
        row ->
            !row.text("type").equals("bridge")
                || row.text("peer").isEmpty()
                || row.text("round-trip").isEmpty());
    new Series(bridges, row -> Labels.of("broker", row.text("peer")))
        .gauge(
            "fleet_bridge_round_trip_seconds",
            "The round trip of the bridge to that broker, while it is up.",
            row -> row.decimal("round-trip") / 1e3);
    Map<List<String>, Row> limits = new LinkedHashMap<>(); // Two policies may have one name.
    sample.all(RowKind.LIMIT).forEach(row -> limits.putIfAbsent(row.identity(), row));
    new Series(
            new ArrayList<>(limits.values()),
            row -> Labels.of("policy", row.name(), "kind", row.text("type")))
        .gauge(
            "fleet_limit_share",
            "This broker's part of a limit that the fleet shares.",
            row -> row.decimal("share"))
        .gauge("fleet_limit_leased", "1 while the keeper is heard.", flag("leased"));
    new Series(sample.all(RowKind.SLICE), nameAs("link"))
        .gauge("fleet_slice_bytes_per_second", "This JVM's part of a budget.", number("rate"))
        .gauge(
            "fleet_slice_leased",
            "1 while the keeper is heard; else the slice is the safe share.",
            flag("leased"));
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

  private static Function<Row, Labels> nameAs(String label) {
    return row -> Labels.of(label, row.name());
  }

  private static ToDoubleFunction<Row> number(String key) {
    return row -> (double) row.number(key);
  }

  private static ToDoubleFunction<Row> seconds(String keyOfNanos) {
    return row -> row.number(keyOfNanos) / 1e9;
  }

  private static ToDoubleFunction<Row> flag(String key) {
    return row -> row.is(key) ? 1 : 0;
  }

  /** Rows with their labels. Each metric that is added has a data point for each of them. */
  private final class Series {
    private final Map<Labels, Row> rows = new HashMap<>();

    Series(List<Row> given, Function<Row, Labels> labels) {
      // One row for each set of labels, since a link can be named like a capacity.
      given.forEach(row -> rows.putIfAbsent(labels.apply(row), row));
    }

    Series gauge(String name, String help, ToDoubleFunction<Row> value) {
      GaugeSnapshot.Builder gauge = GaugeSnapshot.builder().name("sluice_" + name).help(help);
      rows.forEach(
          (labels, row) ->
              gauge.dataPoint(new GaugeDataPointSnapshot(value.applyAsDouble(row), labels, null)));
      all.metricSnapshot(gauge.build());
      return this;
    }

    Series counter(String name, String help, ToDoubleFunction<Row> value) {
      CounterSnapshot.Builder counter = CounterSnapshot.builder().name("sluice_" + name).help(help);
      rows.forEach(
          (labels, row) ->
              counter.dataPoint(
                  new CounterDataPointSnapshot(value.applyAsDouble(row), labels, null, 0)));
      all.metricSnapshot(counter.build());
      return this;
    }
  }
}
