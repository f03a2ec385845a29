package sluice.agent.telemetry.sample;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.TimerKind;

/**
 * What one JVM measured between two times. Logs, beans, metrics and commands all show samples, so
 * they cannot disagree.
 */
public final class Sample {
  public final long startMillis;
  public final long endMillis;

  /** The length of the report's intervals. */
  public final long everyMillis;

  public final List<Row> rows = new ArrayList<>();

  /** In nanoseconds. */
  public final SortedMap<HistogramTag, Histogram> histograms = new TreeMap<>();

  public Sample(long startMillis, long endMillis, long everyMillis) {
    this.startMillis = startMillis;
    this.endMillis = Math.max(startMillis, endMillis);
    this.everyMillis = everyMillis;
  }

  /** Adds a row, for the caller to fill. */
  public Row add(RowKind kind) {
    Row row = new Row(kind);
    rows.add(row);
    return row;
  }

  public List<Row> all(RowKind kind) {
    return rows.stream().filter(row -> row.kind == kind).collect(Collectors.toList());
  }

  /** An empty row if there is none. */
  public Row one(RowKind kind) {
    return rows.stream().filter(row -> row.kind == kind).findFirst().orElse(new Row(kind));
  }

  /** The rows of a kind, those with the most traffic first. */
  public Stream<Row> busiest(RowKind kind) {
    return all(kind).stream()
        .sorted(Comparator.comparingLong(row -> -row.bytes() - row.messages()));
  }

  /** The latest rows of a kind, oldest first. */
  public Stream<Row> latest(RowKind kind, int most) {
    List<Row> all = all(kind);
    return all.stream().skip(Math.max(0, all.size() - most));
  }

  /** The names in the rows of a kind. */
  public List<String> names(RowKind kind) {
    return all(kind).stream().map(Row::name).collect(Collectors.toList());
  }

  /** The times of a policy's messages in one stage; null if none was timed. */
  public @Nullable Histogram timed(Row policy, TimerKind stage) {
    return histograms.get(new HistogramTag(policy.side(), policy.name(), stage));
  }

  public double seconds() {
    return Math.max(1, endMillis - startMillis) / 1000.0;
  }

  /** The declared policies that have counted nothing. */
  public List<Row> unmatched() {
    Set<String> matched =
        all(RowKind.POLICY).stream()
            .filter(row -> row.hasCounts() || row.number("waiting") > 0)
            .map(Row::name)
            .collect(Collectors.toSet());
    return all(RowKind.DECLARED).stream()
        .filter(row -> !matched.contains(row.name()))
        .collect(Collectors.toList());
  }

  /** The rows of policies, and an empty one for each that has counted nothing on a side in use. */
  public List<Row> everyPolicy() {
    Map<List<String>, Row> policies = new LinkedHashMap<>();
    for (Row provider : all(RowKind.PROVIDER)) {
      for (Row declared : all(RowKind.DECLARED)) {
        Row empty =
            new Row(RowKind.POLICY).put("side", provider.side()).put("name", declared.name());
        policies.put(empty.identity(), empty);
      }
    }
    all(RowKind.POLICY).forEach(row -> policies.put(row.identity(), row));
    return new ArrayList<>(policies.values());
  }

  /** What has been counted and has happened since an earlier sample with the same start. */
  public Sample since(Sample earlier) {
    Sample fresh = new Sample(earlier.endMillis, endMillis, everyMillis);
    Map<List<String>, Row> before = new HashMap<>();
    earlier.rows.forEach(row -> before.put(row.identity(), row));
    for (Row row : rows) {
      Row then = before.get(row.identity());
      Row change = then != null && row.kind.counts() ? row.minus(then) : row;
      if (row.kind.counts()
          ? change.hasCounts() || change.number("waiting") > 0
          : !row.kind.isEvent() || then == null) {
        fresh.rows.add(change);
      }
    }
    histograms.forEach(
        (tag, now) -> {
          Histogram then = earlier.histograms.get(tag);
          if (then == null || then.getTotalCount() != now.getTotalCount()) {
            fresh.histograms.put(tag, then == null ? now : difference(now, then));
          }
        });
    return fresh;
  }

  private static Histogram difference(Histogram now, Histogram then) {
    Histogram change = now.copy();
    try {
      change.subtract(then);
      return change;
    } catch (IllegalArgumentException forgottenMeanwhile) {
      return now;
    }
  }
}
