package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

/** The figures of a run over time, in a fixed number of slots. Not thread-safe. */
public final class Timeline {
  private static final int SLOTS = 360;
  private static final int SLOT_BYTES = 32;

  /** Past these, a series is left out of the plots, but not out of the totals. */
  private static final int MOST_SERIES = 5000;

  private static final List<String> CAP_GAUGES = Arrays.asList("cap", "subscribers", "forecast");

  final long slotMillis;

  /** By what is measured, side, name, and for a link the importance. NaN where nothing was. */
  private final Map<List<String>, float[]> series = new LinkedHashMap<>();

  private long firstSlot;
  private long startMillis = Long.MAX_VALUE;
  private long endMillis;
  private long heapBytes;

  /** Makes slots for the intervals between those times. A later interval moves the oldest out. */
  public Timeline(long fromMillis, long untilMillis, long everyMillis) {
    long every = Math.max(1, everyMillis);
    slotMillis = every * (1 + (untilMillis - fromMillis) / every / (SLOTS - 2));
    firstSlot = fromMillis / slotMillis;
  }

  public boolean hasSlotsOf(long millis) {
    return slotMillis == millis;
  }

  public void add(Sample interval) {
    startMillis = Math.min(startMillis, interval.startMillis);
    endMillis = Math.max(endMillis, interval.endMillis);
    slide(lastSlot(interval) - firstSlot - SLOTS + 1);
    interval.histograms.forEach(
        (tag, nanos) ->
            peak(
                interval,
                "p99 " + tag.stage.key,
                tag.side,
                tag.policy,
                nanos.getValueAtPercentile(99) / 1e6));
    for (Row row : interval.all(RowKind.POLICY)) {
      for (CounterKind count : CounterKind.values()) {
        if (count != CounterKind.SENT_BYTES && count != CounterKind.DELIVERED_BYTES) {
          spread(interval, Arrays.asList(count.key, row.side(), row.name()), row.count(count));
        }
      }
      if (row.number("waiting") > 0) {
        peak(interval, "waiting", row.side(), row.name(), (double) row.number("waiting"));
      }
    }
    String broker = JvmRole.BROKER.toString();
    for (Row row : interval.all(RowKind.CAP)) {
      for (String gauge : CAP_GAUGES) {
        peak(interval, gauge, broker, row.name(), (double) row.number(gauge));
      }
    }
    for (Row row : interval.all(RowKind.PIPE)) {
      if (row.is("found")) {
        peak(interval, "found", broker, row.name(), (double) row.number("rate"));
      }
    }
    for (Row row : interval.all(RowKind.CLASS)) {
      spread(
          interval,
          Arrays.asList("link", row.side(), row.name(), row.text("importance")),
          row.bytes());
    }
  }

  /** About how much of the heap its {@link #json} can take. */
  long heapBytes() {
    return heapBytes;
  }

  /** Counts become rates a second. A peak is that of the worst interval and JVM in its slot. */
  JsonWriter json() {
    int used = (int) Math.max(0, Math.min(SLOTS, (endMillis - 1) / slotMillis - firstSlot + 1));
    List<JsonWriter> all = new ArrayList<>();
    series.forEach(
        (key, slots) -> {
          boolean isPeak =
              key.get(0).matches("p99.*|waiting|found") || CAP_GAUGES.contains(key.get(0));
          List<@Nullable Double> values = new ArrayList<>();
          for (int i = 0; i < used; i++) {
            long millis = Math.max(1, overlap(firstSlot + i, startMillis, endMillis));
            double value = isPeak ? slots[i] : slots[i] * 1000.0 / millis;
            values.add(Double.isNaN(value) ? null : Double.valueOf(NumberFormats.number(value)));
          }
          all.add(
              new JsonWriter()
                  .put("measure", key.get(0))
                  .put("side", key.get(1))
                  .put("name", key.get(2))
                  .put("importance", key.size() > 3 ? key.get(3) : null)
                  .put("values", values));
        });
    return new JsonWriter()
        .put("start", firstSlot * slotMillis)
        .put("step", slotMillis)
        .put("series", all);
  }

  private void slide(long by) {
    if (by > 0) {
      int kept = (int) Math.max(0, SLOTS - by);
      for (float[] slots : series.values()) {
        System.arraycopy(slots, SLOTS - kept, slots, 0, kept);
        Arrays.fill(slots, kept, SLOTS, Float.NaN);
      }
      series
          .values()
          .removeIf(slots -> IntStream.range(0, kept).allMatch(i -> Float.isNaN(slots[i])));
      firstSlot += by;
    }
  }

  private void peak(Sample interval, String measure, String side, String name, double value) {
    update(interval, Arrays.asList(measure, side, name), (slot, known) -> Math.max(known, value));
  }

  /** An interval that straddles slots gives each its part. */
  private void spread(Sample interval, List<String> key, long amount) {
    long end = Math.max(interval.endMillis, interval.startMillis + 1);
    if (amount > 0) {
      update(
          interval,
          key,
          (slot, known) ->
              known
                  + (double) amount
                      * (double) overlap(slot, interval.startMillis, end)
                      / (double) (end - interval.startMillis));
    }
  }

  private void update(Sample interval, List<String> key, Update update) {
    if (series.size() == MOST_SERIES && !series.containsKey(key)) {
      return;
    }
    float[] slots =
        series.computeIfAbsent(
            key,
            unused -> {
              heapBytes +=
                  SLOTS * SLOT_BYTES + key.stream().mapToLong(LogMemoryLimit::bytesOf).sum();
              float[] empty = new float[SLOTS];
              Arrays.fill(empty, Float.NaN);
              return empty;
            });
    for (long slot = Math.max(firstSlot, interval.startMillis / slotMillis);
        slot <= lastSlot(interval);
        slot++) {
      int at = (int) (slot - firstSlot);
      slots[at] = (float) update.apply(slot, Float.isNaN(slots[at]) ? 0 : slots[at]);
    }
  }

  private long lastSlot(Sample interval) {
    return Math.max(interval.startMillis, interval.endMillis - 1) / slotMillis;
  }

  private long overlap(long slot, long fromMillis, long untilMillis) {
    return Math.min(untilMillis, (slot + 1) * slotMillis) - Math.max(fromMillis, slot * slotMillis);
  }

  private interface Update {
    double apply(long slot, double known);
  }
}
