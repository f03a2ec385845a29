package sluice.enforcement.metrics;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/**
 * One policy's counts and timings in one role, broker or application, since the start. Any thread
 * may use it.
 */
@SuppressWarnings("EnumOrdinal") // An array is the cheapest map on a message's path.
public final class PolicyMetrics {
  /** The name under which messages count that no policy matched. */
  public static final String UNMATCHED = "(no policy)";

  /** The name under which the reading of {@code fields} is counted. */
  public static final String FIELDS = "(fields)";

  public final JvmRole side;
  public final String policy;
  private final AtomicLongArray counts = new AtomicLongArray(CounterKind.values().length);
  private final AtomicReferenceArray<@Nullable LatencyHistogram> timings =
      new AtomicReferenceArray<>(TimerKind.values().length);
  private volatile long jitterNanos;

  // The registry's lock guards these.
  private double jitterSum;
  private long jitterWeight;

  PolicyMetrics(JvmRole side, String policy) {
    this.side = side;
    this.policy = policy;
  }

  public void add(CounterKind count, long amount) {
    counts.addAndGet(count.ordinal(), amount);
  }

  public long get(CounterKind count) {
    return counts.get(count.ordinal());
  }

  public void time(TimerKind timing, long nanos) {
    durations(timing).record(nanos);
  }

  /** In nanoseconds; null if that stage was never timed. */
  public @Nullable Histogram histogram(TimerKind timing) {
    LatencyHistogram known = timings.get(timing.ordinal());
    return known == null ? null : known.histogram();
  }

  /** The mean over its latest messages of their consumers' jitter. */
  public long jitterNanos() {
    return jitterNanos;
  }

  LatencyHistogram durations(TimerKind timing) {
    if (timings.get(timing.ordinal()) == null) {
      timings.compareAndSet(timing.ordinal(), null, new LatencyHistogram());
    }
    return requireNonNull(timings.get(timing.ordinal()));
  }

  void weighJitter(long nanos, long messages) {
    jitterSum += (double) nanos * (double) messages;
    jitterWeight += messages;
  }

  void settleJitter() {
    if (jitterWeight > 0) {
      jitterNanos = Math.round(jitterSum / (double) jitterWeight);
      jitterSum = 0;
      jitterWeight = 0;
    }
  }
}
