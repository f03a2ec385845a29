package sluice.agent.telemetry.run;

import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.sample.HistogramTag;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.LatencyHistogram;

/** Adds up the logged intervals of any number of JVMs, in any order. */
final class Totals {
  private static final int MOST_EVENTS = 1000;
  private static final int MOST_HOLDS = 200;
  private static final int MOST_OF_A_KIND = 10_000;
  private static final Comparator<Row> IN_ORDER =
      Comparator.<Row>comparingLong(row -> row.number("at"))
          .thenComparingLong(row -> row.number("number"))
          .thenComparing(Row::toString);

  /** Each row as its latest interval has it, with the counts of all. */
  private final Map<List<String>, Row> rows = new LinkedHashMap<>();

  private final Map<List<String>, Long> rowMillis = new HashMap<>();
  private final SortedMap<HistogramTag, Histogram> histograms = new TreeMap<>();

  /** The latest of each kind. */
  private final Map<RowKind, TreeSet<Row>> events = new EnumMap<>(RowKind.class);

  private final Map<RowKind, Integer> counts = new EnumMap<>(RowKind.class);

  /** The worst hold of each client at each destination. */
  private final Map<List<String>, Row> holds = new HashMap<>();

  /** For each policy, the sum of its intervals' jitter times their deliveries. */
  private final Map<List<String>, Double> weightedJitter = new HashMap<>();

  private long heapBytes;

  void add(Sample interval) {
    for (Row row : interval.rows) {
      if (row.kind.isEvent()) {
        TreeSet<Row> known = events.computeIfAbsent(row.kind, unused -> new TreeSet<>(IN_ORDER));
        heapBytes += known.add(row) ? row.heapBytes() : 0;
        if (known.size() > MOST_EVENTS) {
          heapBytes -= known.first().heapBytes();
          known.pollFirst();
        }
      } else if (row.kind == RowKind.HOLD) {
        addHold(row.put("at", interval.endMillis));
      } else {
        add(row, interval.endMillis);
      }
    }

    interval.histograms.forEach(this::add);
  }

  long heapBytes() {
    return heapBytes;
  }

  /** One sample of the whole span. It has the mean jitter, and the highest of other gauges. */
  Sample sum(long startMillis, long endMillis, long everyMillis) {
    Sample sum = new Sample(startMillis, endMillis, everyMillis);
    sum.rows.addAll(rows.values());
    for (Row policy : sum.all(RowKind.POLICY)) {
      double weighted = weightedJitter.getOrDefault(policy.identity(), 0.0);
      long worst = policy.number("jitter");
      long mean = Math.round(weighted / (double) Math.max(1, policy.count(CounterKind.DELIVERED)));
      policy.put("worst-jitter", worst).put("jitter", Math.min(worst, mean));
    }
    holds.values().stream().sorted(Holds.WORST_FIRST).forEach(sum.rows::add);
    events.values().forEach(sum.rows::addAll);
    sum.histograms.putAll(histograms);
    return sum;
  }

  private void addHold(Row hold) {
    List<String> key =
        Arrays.asList(hold.side(), hold.name(), hold.text("destination"), hold.text("policies"));
    Row known = holds.get(key);
    if (known == null || Holds.WORST_FIRST.compare(hold, known) < 0) {
      holds.put(key, hold);
      heapBytes += hold.heapBytes() - (known == null ? 0 : known.heapBytes());
    }
    if (holds.size() > MOST_HOLDS) {
      Row least = Collections.max(holds.values(), Holds.WORST_FIRST);
      holds.values().remove(least);
      heapBytes -= least.heapBytes();
    }
  }

  private void add(HistogramTag tag, Histogram nanos) {
    Histogram known = histograms.get(tag);
    Histogram sum = known == null ? LatencyHistogram.blank() : known;
    heapBytes -= known == null ? 0 : LogMemoryLimit.bytesOf(tag, known);
    if (nanos.getTotalCount() < Long.MAX_VALUE / 2 - sum.getTotalCount()) {
      sum.add(nanos);
    }
    heapBytes += LogMemoryLimit.bytesOf(tag, sum);
    histograms.put(tag, sum);
  }

  private void add(Row row, long millis) {
    List<String> identity =
        row.kind == RowKind.JVM ? Collections.singletonList(row.toString()) : row.identity();
    Row known = rows.get(identity);
    if (known == null
        && row.kind.isUnbounded()
        && counts.merge(row.kind, 1, Integer::sum) > MOST_OF_A_KIND) {
      return;
    }
    boolean latest = rowMillis.merge(identity, millis, Math::max) == millis;
    Row sum = known == null ? row : latest ? row.plus(known) : known.plus(row);
    if (row.kind == RowKind.POLICY) {
      weightedJitter.merge(
          identity,
          (double) row.number("jitter") * (double) row.count(CounterKind.DELIVERED),
          Double::sum);
    }
    if (known != null && row.kind == RowKind.POLICY) {
      Stalls.withNanos(sum, Math.max(Stalls.nanos(row), Stalls.nanos(known)));
      for (String gauge : Arrays.asList("waiting", "jitter")) {
        sum.put(gauge, Math.max(row.number(gauge), known.number(gauge)));
      }
    }
    heapBytes += sum.heapBytes() - (known == null ? 0 : known.heapBytes());
    rows.put(identity, sum);
  }
}
