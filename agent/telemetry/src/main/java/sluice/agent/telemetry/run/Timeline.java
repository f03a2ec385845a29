package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.LogMemoryLimit;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.policy.model.Mode;

/** The figures of a run over time, in a limited number of slots. Not thread-safe. */
final class Timeline {
  private static final int SLOTS = 360;
  private static final int SLOT_BYTES = 32;

  /** The longest gaps between logs get no slots. */
  private static final int MOST_GAPS = 20;

  /** Past these, a series is left out of the plots, but not out of the totals. */
  private static final int MOST_SERIES = 5000;

  private static final List<String> CAP_GAUGES = Arrays.asList("cap", "subscribers", "forecast");

  /** In order of time. They can differ in length. */
  private final List<Slot> slots = new ArrayList<>();

  /** By what is measured, side, name, and for a link the importance. */
  private final Map<List<String>, Series> series = new LinkedHashMap<>();

  private boolean incomplete;
  private long heapBytes;

  /** For a running JVM, whose intervals come through {@link #append}. */
  Timeline() {}

  /** Makes slots for the times that logs cover, each a whole number of intervals long. */
  Timeline(Coverage logged, long everyMillis) {
    long every = Math.max(1, everyMillis);
    SortedMap<Long, Long> parts =
        logged.cutAtGaps(MOST_GAPS, Math.max(2 * every, logged.millis() / 10));
    long millis =
        parts.entrySet().stream().mapToLong(part -> part.getValue() - part.getKey()).sum();
    long step = every * (1 + millis / every / (SLOTS - 2L * parts.size()));
    parts.forEach(
        (start, end) -> {
          long from = start;
          do {
            // A very short slot at either end would show a burst as a high rate, so it joins the
            // next.
            long until = ((from + step / 2) / step + 1) * step;
            until = until + step / 2 > end ? end : until;
            slots.add(new Slot(from, until, logged.millisBetween(from, until)));
            from = until;
          } while (from < end);
        });
  }

  /** Adds a running JVM's next interval in a slot of its own, which may move the oldest out. */
  void append(Sample interval) {
    long from = interval.startMillis;
    if (!slots.isEmpty() && slots.get(slots.size() - 1).isShort) {
      from = slots.remove(slots.size() - 1).fromMillis;
    } else if (slots.size() == SLOTS) {
      slots.remove(0);
      series.values().forEach(Series::dropFirst);
      series.values().removeIf(Series::isEmpty);
    }
    Slot slot = new Slot(from, interval.endMillis, interval.endMillis - from);
    slot.isShort = slot.coveredMillis < interval.everyMillis / 2;
    slots.add(slot);
    add(interval);
  }

  /** Adds an interval to the slots that it overlaps. */
  void add(Sample interval) {
    Overlap at = new Overlap(interval);
    interval.histograms.forEach(
        (tag, nanos) ->
            peak(
                at,
                "p99 " + tag.stage.key,
                tag.side,
                tag.policy,
                nanos.getValueAtPercentile(99) / 1e6));
    addPolicies(at, interval);
    for (Row row : interval.all(RowKind.CAP)) {
      CAP_GAUGES.forEach(
          gauge ->
              peak(at, gauge, JvmRole.BROKER.toString(), row.name(), (double) row.number(gauge)));
    }
    for (Row row : interval.all(RowKind.TARGET)) {
      peak(at, "target", "", row.name(), (double) row.number("p99") / 1e6);
    }
    LinkUse.ratesIn(interval)
        .forEach(
            (link, rate) ->
                spread(
                    at,
                    Arrays.asList("rate", link.get(0), link.get(1)),
                    (double) rate * interval.seconds()));
    for (Row row : interval.all(RowKind.CLASS)) {
      spread(
          at,
          Arrays.asList("link", row.side(), row.name(), row.text("importance")),
          (double) row.bytes());
    }
    if (Notices.modeOf(interval).equals(Mode.OFF.toString())) {
      peak(at, "off", "", "", 1);
    }
  }

  /** About how much of the heap its {@link #json} can take. */
  long heapBytes() {
    return heapBytes;
  }

  /** Counts become rates a second. A peak is that of the worst interval and JVM in its slot. */
  JsonWriter json() {
    List<JsonWriter> all = new ArrayList<>();
    series.forEach(
        (key, figures) ->
            all.add(
                new JsonWriter()
                    .put("measure", key.get(0))
                    .put("side", key.get(1))
                    .put("name", key.get(2))
                    .put("importance", key.size() > 3 ? key.get(3) : null)
                    .put("values", valuesOf(figures))));
    return new JsonWriter()
        .putEach(
            "slots",
            slots,
            slot -> Arrays.asList(slot.fromMillis, slot.untilMillis, slot.coveredMillis))
        .put("incomplete", incomplete)
        .put("series", all);
  }

  private List<@Nullable Double> valuesOf(Series figures) {
    List<@Nullable Double> values = new ArrayList<>();
    for (int i = 0; i < slots.size(); i++) {
      double value =
          figures.values[i]
              * (figures.isPeak ? 1 : 1000.0 / (double) Math.max(1, slots.get(i).coveredMillis));
      values.add(Double.isFinite(value) ? Double.valueOf(NumberFormats.number(value)) : null);
    }
    return values;
  }

  private void addPolicies(Overlap at, Sample interval) {
    for (Row row : interval.all(RowKind.POLICY)) {
      for (CounterKind count : CounterKind.values()) {
        if (count != CounterKind.SENT_BYTES && count != CounterKind.DELIVERED_BYTES) {
          spread(at, Arrays.asList(count.key, row.side(), row.name()), (double) row.count(count));
        }
      }
      if (row.number("waiting") > 0) {
        peak(at, "waiting", row.side(), row.name(), (double) row.number("waiting"));
      }
    }
    // A policy whose messages only lie at a consumer counts nothing, and so has no row.
    List<Row> holds = interval.all(RowKind.HOLD);
    List<Row> policies = holds.isEmpty() ? interval.all(RowKind.POLICY) : interval.everyPolicy();
    policies.add(
        new Row(RowKind.POLICY).put("side", JvmRole.BROKER).put("name", PolicyMetrics.UNMATCHED));
    for (Row row : policies) {
      long nanos = Stalls.oldestNanos(row, holds);
      if (nanos > 0) {
        peak(at, "oldest", row.side(), row.name(), (double) nanos / 1e6);
      }
    }
  }

  private void peak(Overlap at, String measure, String side, String name, double value) {
    float[] values = valuesFor(Arrays.asList(measure, side, name), true);
    for (int i = at.first; values != null && i < at.end; i++) {
      if (at.isMoreThanAnEdge(i)) {
        values[i] = Float.isNaN(values[i]) ? (float) value : Math.max(values[i], (float) value);
      }
    }
  }

  /** An interval that straddles slots gives each its part. */
  private void spread(Overlap at, List<String> key, double amount) {
    float[] values = amount > 0 ? valuesFor(key, false) : null;
    for (int i = at.first; values != null && i < at.end; i++) {
      values[i] = (float) ((Float.isNaN(values[i]) ? 0 : values[i]) + amount * at.share(i));
    }
  }

  /** Null if there is no room for another series. */
  private float @Nullable [] valuesFor(List<String> key, boolean isPeak) {
    Series known = series.get(key);
    if (known == null) {
      if (series.size() == MOST_SERIES) {
        incomplete = true;
        return null;
      }
      heapBytes += SLOTS * SLOT_BYTES + key.stream().mapToLong(LogMemoryLimit::bytesOf).sum();
      known = new Series(isPeak);
      series.put(key, known);
    }
    return known.values;
  }

  private static final class Slot {
    final long fromMillis;
    final long untilMillis;

    /** The part of it for which there are figures. */
    final long coveredMillis;

    /** Whether the next interval is to be added to it. */
    boolean isShort;

    Slot(long fromMillis, long untilMillis, long coveredMillis) {
      this.fromMillis = fromMillis;
      this.untilMillis = untilMillis;
      this.coveredMillis = coveredMillis;
    }
  }

  /** One measure of one subject, with a value for each slot; NaN where there is none. */
  private static final class Series {
    final float[] values = new float[SLOTS];
    final boolean isPeak;

    Series(boolean isPeak) {
      this.isPeak = isPeak;
      Arrays.fill(values, Float.NaN);
    }

    void dropFirst() {
      System.arraycopy(values, 1, values, 0, SLOTS - 1);
      values[SLOTS - 1] = Float.NaN;
    }

    boolean isEmpty() {
      return IntStream.range(0, SLOTS).allMatch(i -> Float.isNaN(values[i]));
    }
  }

  /** The slots that one interval overlaps, from {@code first} to just before {@code end}. */
  private final class Overlap {
    final int first;
    final int end;
    private final long fromMillis;
    private final long untilMillis;

    Overlap(Sample interval) {
      // An interval without length counts for the millisecond before it.
      fromMillis = Math.min(interval.startMillis, interval.endMillis - 1);
      untilMillis = interval.endMillis;
      first = (int) slots.stream().filter(slot -> slot.untilMillis <= fromMillis).count();
      end = (int) slots.stream().filter(slot -> slot.fromMillis < untilMillis).count();
    }

    /** The part of the interval that lies in that slot. */
    double share(int index) {
      return (double) millisIn(slots.get(index)) / (double) (untilMillis - fromMillis);
    }

    /** Intervals end a little late, and their peaks must not spill into the next slot for that. */
    boolean isMoreThanAnEdge(int index) {
      Slot slot = slots.get(index);
      return millisIn(slot)
          >= Math.min(untilMillis - fromMillis, slot.untilMillis - slot.fromMillis) / 4;
    }

    private long millisIn(Slot slot) {
      return Math.min(untilMillis, slot.untilMillis) - Math.max(fromMillis, slot.fromMillis);
    }
  }
}
