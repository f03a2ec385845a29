package sluice.agent.telemetry.run;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.HdrHistogram.Histogram;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.TimerKind;

/**
 * Measures for how long each policy of one JVM has had messages waiting while none of its messages
 * moved. Percentiles cannot show that, since a message is timed only when its wait ends.
 */
final class Stalls {
  private static final String KEY = "stalled";

  /** A send that took longer than this was held back. */
  private static final long HELD_NANOS = MILLISECONDS.toNanos(1);

  /** When each stall was first seen, by the identity of the policy's row. */
  private Map<List<String>, Long> sinceMillis = new HashMap<>();

  private long latestMillis;

  /** Takes the JVM's next interval. */
  void add(Sample interval) {
    Map<List<String>, Long> next = new HashMap<>();
    for (Row policy : interval.all(RowKind.POLICY)) {
      if (policy.number("waiting") > 0) {
        Long since = sinceMillis.get(policy.identity());
        boolean goesOn = interval.startMillis == latestMillis && !moved(interval, policy);
        next.put(policy.identity(), since != null && goesOn ? since : interval.endMillis);
      }
    }
    sinceMillis = next;
    latestMillis = interval.endMillis;
  }

  /** Replaces the row of each stalled policy with a copy that {@link #nanos} can read. */
  void mark(Sample sample) {
    sample.rows.replaceAll(
        row -> {
          Long since = row.kind == RowKind.POLICY ? sinceMillis.get(row.identity()) : null;
          return since == null || since == latestMillis
              ? row
              : withNanos(row.plus(new Row(row.kind)), MILLISECONDS.toNanos(latestMillis - since));
        });
  }

  /** The length of the stall that is marked on a policy's row; 0 if none is. */
  static long nanos(Row policy) {
    return (long) Math.max(0, policy.decimal(KEY));
  }

  static Row withNanos(Row policy, long nanos) {
    return policy.put(KEY, nanos == 0 ? null : Long.valueOf(nanos));
  }

  /** The longest that a message of the policy is known to have waited without being timed. */
  static long oldestNanos(Row policy, List<Row> holds) {
    return Holds.of(holds, policy).mapToLong(Holds::nanos).reduce(nanos(policy), Math::max);
  }

  private static boolean moved(Sample interval, Row policy) {
    // A policy that only limits producers delivers nothing, so there the end of a producer's wait
    // is progress.
    Histogram sends = interval.timed(policy, TimerKind.SENDING);
    return policy.count(CounterKind.DELIVERED) > 0
        || (sends != null && sends.getValueAtPercentile(100) > HELD_NANOS);
  }
}
