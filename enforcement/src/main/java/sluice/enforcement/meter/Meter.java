package sluice.enforcement.meter;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** One policy's figures on one side, since the start. Any thread may use it. */
@SuppressWarnings("EnumOrdinal") // An array is the cheapest map on a message's path.
public final class Meter {
  /** The name under which messages count that no policy matched. */
  public static final String UNMATCHED = "(no policy)";

  public final Side side;
  public final String policy;
  private final AtomicLongArray counts = new AtomicLongArray(Count.values().length);
  private final AtomicReferenceArray<@Nullable Durations> timings =
      new AtomicReferenceArray<>(Timing.values().length);
  private volatile long jitterNanos;

  // The ledger's lock guards these.
  private double jitterSum;
  private long jitterWeight;

  Meter(Side side, String policy) {
    this.side = side;
    this.policy = policy;
  }

  public void add(Count count, long amount) {
    counts.addAndGet(count.ordinal(), amount);
  }

  public long get(Count count) {
    return counts.get(count.ordinal());
  }

  public void time(Timing timing, long nanos) {
    durations(timing).record(nanos);
  }

  /** In nanoseconds; null if that stage was never timed. */
  public @Nullable Histogram histogram(Timing timing) {
    Durations known = timings.get(timing.ordinal());
    return known == null ? null : known.histogram();
  }

  /** The mean over its latest messages of their consumers' jitter. */
  public long jitterNanos() {
    return jitterNanos;
  }

  Durations durations(Timing timing) {
    if (timings.get(timing.ordinal()) == null) {
      timings.compareAndSet(timing.ordinal(), null, new Durations());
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
