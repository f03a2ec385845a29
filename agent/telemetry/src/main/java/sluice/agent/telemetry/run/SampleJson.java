package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.TimerKind;

/**
 * Writes the agent's measurements as JSON, for programs and for the report page. Durations are in
 * milliseconds.
 */
public final class SampleJson {
  /** The most destinations or clients that are listed. */
  public static final int LISTED = 50;

  private static final int CURVE_POINTS_A_DECADE = 12;
  private static final int CURVE_DECADES = 6;

  private SampleJson() {}

  /**
   * Converts a sample.
   *
   * @param withCurves whether the points of each percentile plot are wanted
   */
  public static JsonWriter of(Sample sample, boolean withCurves) {
    return of(sample, withCurves, sample.unmatched());
  }

  /**
   * Converts a sample whose span is too short to tell which policies never match, so that the
   * caller names them.
   */
  public static JsonWriter of(Sample sample, boolean withCurves, List<Row> unmatched) {
    Map<String, String> modes = new HashMap<>();
    sample.all(RowKind.DECLARED).forEach(row -> modes.put(row.name(), row.text("mode")));
    return new JsonWriter()
        .put("start", sample.startMillis)
        .put("end", sample.endMillis)
        .putEach("jvms", sample.all(RowKind.JVM), row -> texts(row, "name", "pid"))
        .putEach("providers", sample.all(RowKind.PROVIDER), row -> texts(row, "side", "name"))
        .putEach(
            "policies",
            sample.all(RowKind.POLICY),
            row -> policy(row, sample, withCurves).put("mode", modes.get(row.name())))
        .putEach("neverMatched", unmatched, row -> texts(row, "name", "place"))
        .putEach("rates", sample.all(RowKind.PIPE), SampleJson::rate)
        .putEach("caps", sample.all(RowKind.CAP), SampleJson::cap)
        .putEach("targets", sample.all(RowKind.TARGET), row -> new TargetResult(sample, row).json())
        .put("fleet", FleetJson.of(sample))
        .putEach("decisions", sample.all(RowKind.DECISION), SampleJson::decision)
        .putEach("links", sample.all(RowKind.CLASS), SampleJson::link)
        .put("destinations", volumes(sample, RowKind.DESTINATION, "type"))
        .putEach("marks", sample.all(RowKind.MARK), SampleJson::mark);
  }

  /** Adds what only a running JVM knows. */
  public static JsonWriter withPresent(JsonWriter json, Sample sample) {
    return json.putEach(
            "problems", sample.all(RowKind.PROBLEM), row -> flagged(row, "text", "fatal"))
        .putEach("conditions", sample.all(RowKind.CONDITION), row -> flagged(row, "name", "holds"))
        .put("clients", volumes(sample, RowKind.CLIENT, "user", "session", "remote"))
        .putEach("waiting", sample.all(RowKind.HOLD), SampleJson::waiting)
        .putEach("keys", sample.all(RowKind.KEY), SampleJson::key);
  }

  /** Converts a {@link RowKind#KEY}. */
  public static JsonWriter key(Row row) {
    return texts(row, "name", "destination", "reason")
        .put("importance", row.number("importance"))
        .put("messages", row.number("messages"))
        .put("waited", millis(row.number("waited")))
        .put("share", row.decimal("share"));
  }

  /** Converts a {@link RowKind#QUEUE}. */
  public static JsonWriter heldQueue(Row row) {
    return texts(row, "name", "reason").put("waited", millis(row.number("waited")));
  }

  private static JsonWriter rate(Row row) {
    return texts(row, "name")
        .put("bytesPerSecond", row.number("rate"))
        .put("found", row.is("found"));
  }

  private static JsonWriter link(Row row) {
    return texts(row, "side", "name")
        .put("importance", row.number("importance"))
        .put("messages", row.messages())
        .put("bytes", row.bytes());
  }

  private static JsonWriter mark(Row row) {
    return texts(row, "type", "text").put("at", row.number("at"));
  }

  /**
   * Converts a {@link RowKind#HOLD}. Only one from a log has the time {@code at} which it was seen.
   */
  static JsonWriter waiting(Row row) {
    JsonWriter json =
        texts(row, "side", "name", "session", "role", "destination", "link", "policies", "reason")
            .put("messages", row.number("messages"))
            .put("waited", millis(row.number("waited")))
            .put("unacknowledged", Holds.unacknowledged(row))
            .put("oldest", millis(Holds.oldestNanos(row)));
    return row.text("at").isEmpty() ? json : json.put("at", row.number("at"));
  }

  private static JsonWriter policy(Row row, Sample sample, boolean withCurves) {
    JsonWriter counts = new JsonWriter();
    for (CounterKind count : CounterKind.values()) {
      counts.put(count.key, row.count(count));
    }
    JsonWriter stages = new JsonWriter();
    for (TimerKind stage : TimerKind.values()) {
      Histogram nanos = sample.timed(row, stage);
      if (nanos != null) {
        stages.put(
            stage.key,
            withCurves ? percentiles(nanos).put("curve", curve(nanos)) : percentiles(nanos));
      }
    }
    JsonWriter json =
        texts(row, "side", "name")
            .put("counts", counts)
            .put("waiting", row.number("waiting"))
            .put("jitter", millis(row.number("jitter")))
            .put("stages", stages);
    return row.text("worst-jitter").isEmpty()
        ? json
        : json.put("worstJitter", millis((long) row.decimal("worst-jitter")));
  }

  private static JsonWriter cap(Row row) {
    JsonWriter json = texts(row, "name");
    Stream.of("cap", "max", "subscribers", "forecast")
        .forEach(key -> json.put(key, row.number(key)));
    return json.put("refused", row.number("turned-away"))
        .put("wouldRefuse", row.number("would-turn-away"))
        .put("scaleOut", row.is("scale-out"));
  }

  private static JsonWriter decision(Row row) {
    JsonWriter inputs = new JsonWriter();
    for (String input : row.text("inputs").split(", ", LISTED)) {
      String[] pair = input.split(" ", 2);
      if (pair.length == 2) {
        inputs.put(pair[0], new Row(RowKind.DECISION).put("value", pair[1]).decimal("value"));
      }
    }
    return texts(row, "type", "name", "text")
        .put("at", row.number("at"))
        .put("value", row.decimal("value"))
        .put("inputs", inputs);
  }

  private static JsonWriter percentiles(Histogram nanos) {
    return new JsonWriter()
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

  private static List<JsonWriter> volumes(Sample sample, RowKind kind, String... keys) {
    return sample
        .busiest(kind)
        .limit(LISTED)
        .map(row -> volume(row, keys))
        .collect(Collectors.toList());
  }

  private static JsonWriter volume(Row row, String... keys) {
    JsonWriter json = texts(row, keys).put("side", row.side()).put("name", row.name());
    Stream.of(
            CounterKind.SENT,
            CounterKind.SENT_BYTES,
            CounterKind.DELIVERED,
            CounterKind.DELIVERED_BYTES)
        .forEach(count -> json.put(count.key, row.count(count)));
    return json;
  }

  private static JsonWriter texts(Row row, String... keys) {
    JsonWriter json = new JsonWriter();
    Stream.of(keys).forEach(key -> json.put(key, row.text(key)));
    return json;
  }

  private static JsonWriter flagged(Row row, String text, String flag) {
    return texts(row, text).put(flag, row.is(flag));
  }

  /** To a hundredth, so that the lowest bucket reads as 0. */
  static double millis(long nanos) {
    return Math.rint(nanos / 1e4) / 100;
  }
}
