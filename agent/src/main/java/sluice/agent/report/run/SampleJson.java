package sluice.agent.report.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Row;
import sluice.agent.report.sample.Sample;
import sluice.agent.report.sample.Tag;
import sluice.agent.text.Json;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Timing;

/** A sample for programs and for the page. Durations are in milliseconds. */
public final class SampleJson {
  private static final int LISTED = 50;
  private static final int CURVE_POINTS_A_DECADE = 12;
  private static final int CURVE_DECADES = 6;

  private SampleJson() {}

  /** Takes whether the points of each percentile plot are wanted. */
  public static Json of(Sample sample, boolean withCurves) {
    return of(sample, withCurves, sample.unmatched());
  }

  /** For a span that is too short to tell which policies never match. */
  public static Json of(Sample sample, boolean withCurves, List<Row> unmatched) {
    Map<String, String> modes = new HashMap<>();
    sample.all(Kind.DECLARED).forEach(row -> modes.put(row.name(), row.text("mode")));
    return new Json()
        .put("start", sample.startMillis)
        .put("end", sample.endMillis)
        .put("jvms", each(sample.all(Kind.JVM), row -> texts(row, "name", "pid")))
        .put("providers", each(sample.all(Kind.PROVIDER), row -> texts(row, "side", "name")))
        .put(
            "policies",
            each(
                sample.all(Kind.POLICY),
                row -> policy(row, sample, withCurves).put("mode", modes.get(row.name()))))
        .put("neverMatched", each(unmatched, row -> texts(row, "name", "place")))
        .put(
            "rates",
            each(
                sample.all(Kind.PIPE),
                row ->
                    texts(row, "name")
                        .put("bytesPerSecond", row.number("rate"))
                        .put("found", row.is("found"))))
        .put("caps", each(sample.all(Kind.CAP), SampleJson::cap))
        .put(
            "targets",
            each(
                sample.all(Kind.TARGET),
                row ->
                    texts(row, "name")
                        .put("p99", millis(row.number("p99")))
                        .put("boost", row.decimal("boost"))
                        .put("outOfReach", row.is("out-of-reach"))))
        .put("fleet", FleetJson.of(sample))
        .put("decisions", each(sample.all(Kind.DECISION), SampleJson::decision))
        .put(
            "links",
            each(
                sample.all(Kind.CLASS),
                row ->
                    texts(row, "side", "name")
                        .put("importance", row.number("importance"))
                        .put("messages", row.messages())
                        .put("bytes", row.bytes())))
        .put(
            "destinations", each(busiest(sample.all(Kind.DESTINATION)), row -> volume(row, "type")))
        .put(
            "marks",
            each(
                sample.all(Kind.MARK),
                row -> texts(row, "type", "text").put("at", row.number("at"))));
  }

  /** Adds what only a running JVM knows. */
  public static Json withPresent(Json json, Sample sample) {
    return json.put(
            "problems",
            each(sample.all(Kind.PROBLEM), row -> texts(row, "text").put("fatal", row.is("fatal"))))
        .put(
            "conditions",
            each(
                sample.all(Kind.CONDITION),
                row -> texts(row, "name").put("holds", row.is("holds"))))
        .put(
            "clients",
            each(busiest(sample.all(Kind.CLIENT)), row -> volume(row, "user", "session", "remote")))
        .put(
            "waiting",
            each(
                sample.all(Kind.HOLD),
                row ->
                    texts(
                            row,
                            "side",
                            "name",
                            "session",
                            "role",
                            "destination",
                            "link",
                            "policies",
                            "reason")
                        .put("messages", row.number("messages"))
                        .put("waited", millis(row.number("waited")))));
  }

  /** The first few, by bytes. */
  public static List<Row> busiest(List<Row> rows) {
    return rows.stream()
        .sorted(Comparator.comparingLong(row -> -row.bytes() - row.messages()))
        .limit(LISTED)
        .collect(Collectors.toList());
  }

  private static Json policy(Row row, Sample sample, boolean withCurves) {
    Json counts = new Json();
    for (Count count : Count.values()) {
      counts.put(count.key, row.count(count));
    }
    Json stages = new Json();
    for (Timing stage : Timing.values()) {
      Histogram nanos = sample.histograms.get(new Tag(row.side(), row.name(), stage));
      if (nanos != null) {
        stages.put(
            stage.key,
            withCurves ? percentiles(nanos).put("curve", curve(nanos)) : percentiles(nanos));
      }
    }
    return texts(row, "side", "name")
        .put("counts", counts)
        .put("waiting", row.number("waiting"))
        .put("jitter", millis(row.number("jitter")))
        .put("stages", stages);
  }

  private static Json cap(Row row) {
    Json json = texts(row, "name");
    Stream.of("cap", "max", "subscribers", "forecast")
        .forEach(key -> json.put(key, row.number(key)));
    return json.put("refused", row.number("turned-away"))
        .put("wouldRefuse", row.number("would-turn-away"))
        .put("scaleOut", row.is("scale-out"));
  }

  private static Json decision(Row row) {
    Json inputs = new Json();
    for (String input : row.text("inputs").split(", ", LISTED)) {
      String[] pair = input.split(" ", 2);
      if (pair.length == 2) {
        inputs.put(pair[0], new Row(Kind.DECISION).put("value", pair[1]).decimal("value"));
      }
    }
    return texts(row, "type", "name", "text")
        .put("at", row.number("at"))
        .put("value", row.decimal("value"))
        .put("inputs", inputs);
  }

  private static Json percentiles(Histogram nanos) {
    return new Json()
        .put("count", nanos.getTotalCount())
        .put("p50", millis(nanos.getValueAtPercentile(50)))
        .put("p90", millis(nanos.getValueAtPercentile(90)))
        .put("p99", millis(nanos.getValueAtPercentile(99)))
        .put("p99.9", millis(nanos.getValueAtPercentile(99.9)))
        .put("max", millis(nanos.getMaxValue()));
  }

  /** Pairs of a percentile's number of nines and its value, as far as the count supports. */
  private static List<List<Double>> curve(Histogram packed) {
    // Each point is a walk over the buckets, which is many times quicker in a plain array.
    Histogram nanos = new Histogram(packed);
    nanos.add(packed);
    double last = Math.min(CURVE_DECADES, Math.log10((double) Math.max(2, nanos.getTotalCount())));
    List<List<Double>> points = new ArrayList<>();
    for (int i = 0; i < last * CURVE_POINTS_A_DECADE + 1; i++) {
      double nines = Math.min(last, (double) i / CURVE_POINTS_A_DECADE);
      points.add(
          Arrays.asList(
              Math.rint(nines * 1000) / 1000,
              millis(nanos.getValueAtPercentile(100 - 100 * Math.pow(10, -nines)))));
    }
    return points;
  }

  private static Json volume(Row row, String... keys) {
    Json json = texts(row, keys).put("side", row.side()).put("name", row.name());
    Stream.of(Count.SENT, Count.SENT_BYTES, Count.DELIVERED, Count.DELIVERED_BYTES)
        .forEach(count -> json.put(count.key, row.count(count)));
    return json;
  }

  private static Json texts(Row row, String... keys) {
    Json json = new Json();
    Stream.of(keys).forEach(key -> json.put(key, row.text(key)));
    return json;
  }

  private static List<Json> each(List<Row> rows, Function<Row, Json> writer) {
    return rows.stream().map(writer).collect(Collectors.toList());
  }

  /** To a hundredth, so that the lowest bucket reads as 0. */
  private static double millis(long nanos) {
    return Math.rint(nanos / 1e4) / 100;
  }
}
