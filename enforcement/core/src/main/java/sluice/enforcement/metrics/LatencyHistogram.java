package sluice.enforcement.metrics;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.PackedHistogram;
import org.jspecify.annotations.Nullable;

/** A histogram of nanoseconds since the start, true to 1%. */
public final class LatencyHistogram {
  private static final long SHORTEST_NANOS = 1024;
  public static final long LONGEST_NANOS = HOURS.toNanos(24);
  private static final int DIGITS = 2;

  /** Most messages do not wait, and a policy with only those needs no buckets. */
  private final LongAdder atOnce = new LongAdder();

  private final AtomicReference<@Nullable AtomicHistogram> waited = new AtomicReference<>();

  /** Samples are few, so they take this object's lock and the smaller kind of histogram. */
  private @Nullable Histogram sampled;

  private @Nullable Histogram lastCopy;

  /** An empty histogram with the same buckets. It takes memory only for those in use. */
  public static Histogram blank() {
    return new PackedHistogram(SHORTEST_NANOS, LONGEST_NANOS, DIGITS);
  }

  /** Takes no lock. */
  public void record(long nanos) {
    if (nanos <= 0) {
      atOnce.increment();
      return;
    }
    AtomicHistogram histogram = waited.get();
    if (histogram == null) {
      waited.compareAndSet(null, new AtomicHistogram(SHORTEST_NANOS, LONGEST_NANOS, DIGITS));
      histogram = requireNonNull(waited.get());
    }
    histogram.recordValue(Math.min(nanos, LONGEST_NANOS));
  }

  /** Records one time for that many messages. */
  synchronized void recordSample(long nanos, int messages) {
    if (sampled == null) {
      sampled = blank();
    }
    sampled.recordValueWithCount(Math.max(0, Math.min(nanos, LONGEST_NANOS)), messages);
  }

  void recordZeros(long count) {
    atOnce.add(count);
  }

  /** A copy of all that was recorded. */
  public synchronized Histogram histogram() {
    AtomicHistogram live = waited.get();
    long zeros = atOnce.sum();
    long others =
        (live == null ? 0 : live.getTotalCount()) + (sampled == null ? 0 : sampled.getTotalCount());
    if (lastCopy == null || lastCopy.getTotalCount() != zeros + others) {
      Histogram copy = sampled == null ? blank() : sampled.copy();
      copy.recordValueWithCount(0, zeros);
      // Bucket by bucket, because the library's own copy fails if a value is recorded meanwhile.
      long longest = live == null ? -1 : Math.min(LONGEST_NANOS, live.getMaxValue());
      for (long value = 0;
          live != null && value <= longest;
          value = copy.nextNonEquivalentValue(value)) {
        long count = live.getCountAtValue(value);
        if (count > 0) {
          copy.recordValueWithCount(value, count);
        }
      }
      lastCopy = copy;
    }
    return lastCopy.copy();
  }
}
