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
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.LatencyHistogram;

/** Adds up the logged intervals of any number of JVMs, in any order. */
final class Totals {
  private static final int MOST_EVENTS = 1000;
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
      } else {
        add(row, interval.endMillis);
      }
    }

    interval.histograms.forEach(this::add);
  }

  long heapBytes() {
    return heapBytes;
  }

  /** One sample of the whole span. Of gauges it has the highest. */
  Sample sum(long startMillis, long endMillis, long everyMillis) {
    Sample sum = new Sample(startMillis, endMillis, everyMillis);
    sum.rows.addAll(rows.values());
    events.values().forEach(sum.rows::addAll);
    sum.histograms.putAll(histograms);
    return sum;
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
    if (known != null && row.kind == RowKind.POLICY) {
      for (String gauge : Arrays.asList("waiting", "jitter")) {
        sum.put(gauge, Math.max(row.number(gauge), known.number(gauge)));
      }
    }
    heapBytes += sum.heapBytes() - (known == null ? 0 : known.heapBytes());
    rows.put(identity, sum);
  }
}
