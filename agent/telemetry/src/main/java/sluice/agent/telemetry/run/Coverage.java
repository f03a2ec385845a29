package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SortedMap;
import java.util.TreeMap;

/** The times for which some JVM has logged an interval. */
final class Coverage {
  private static final int SPAN_BYTES = 100;

  /** The end of each span by its start, in epoch milliseconds. No two spans touch. */
  private final NavigableMap<Long, Long> spans = new TreeMap<>();

  void add(long fromMillis, long untilMillis) {
    Map.Entry<Long, Long> before = spans.floorEntry(fromMillis);
    long from = before != null && before.getValue() >= fromMillis ? before.getKey() : fromMillis;
    Map<Long, Long> joined = spans.subMap(from, true, untilMillis, true);
    long until = joined.values().stream().reduce(untilMillis, Math::max);
    joined.clear();
    spans.put(from, until);
  }

  long heapBytes() {
    return (long) SPAN_BYTES * spans.size();
  }

  long millis() {
    return millisBetween(0, Long.MAX_VALUE);
  }

  long millisBetween(long fromMillis, long untilMillis) {
    Long first = spans.floorKey(fromMillis);
    long millis = 0;
    for (Map.Entry<Long, Long> span :
        spans.subMap(first == null ? fromMillis : first, untilMillis).entrySet()) {
      millis +=
          Math.max(0, Math.min(untilMillis, span.getValue()) - Math.max(fromMillis, span.getKey()));
    }
    return millis;
  }

  /**
   * The whole time, cut at its longest gaps, as the end of each part by its start.
   *
   * @param shortestMillis a shorter gap stays inside its part
   */
  SortedMap<Long, Long> cutAtGaps(int mostGaps, long shortestMillis) {
    List<long[]> gaps = new ArrayList<>();
    long end = spans.firstKey();
    for (Map.Entry<Long, Long> span : spans.entrySet()) {
      if (span.getKey() - end > shortestMillis) {
        gaps.add(new long[] {end, span.getKey()});
      }
      end = span.getValue();
    }
    gaps.sort(Comparator.comparingLong(gap -> gap[0] - gap[1]));
    List<long[]> cuts = gaps.subList(0, Math.min(mostGaps, gaps.size()));
    cuts.sort(Comparator.comparingLong(gap -> gap[0]));
    SortedMap<Long, Long> parts = new TreeMap<>();
    long start = spans.firstKey();
    for (long[] cut : cuts) {
      parts.put(start, cut[0]);
      start = cut[1];
    }
    parts.put(start, end);
    return parts;
  }
}
