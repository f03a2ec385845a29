package sluice.enforcement.meter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.HOURS;

import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import org.HdrHistogram.AtomicHistogram;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** How long one policy's messages waited, in microseconds. Lock-free. */
public final class WaitMeter {
  private static final long LONGEST_MICROS = HOURS.toMicros(24);
  private static final int DIGITS = 2;

  /** Most messages do not wait, and counting them apart keeps threads off one cache line. */
  private final LongAdder atOnce = new LongAdder();

  private final AtomicReference<@Nullable AtomicHistogram> waited = new AtomicReference<>();

  public void record(long micros) {
    if (micros <= 0) {
      atOnce.increment();
      return;
    }
    AtomicHistogram histogram = waited.get();
    if (histogram == null) {
      waited.compareAndSet(null, new AtomicHistogram(LONGEST_MICROS, DIGITS));
      histogram = requireNonNull(waited.get());
    }
    histogram.recordValue(Math.min(micros, LONGEST_MICROS));
  }

  /** A copy of all that was recorded. */
  public Histogram histogram() {
    Histogram copy = new Histogram(LONGEST_MICROS, DIGITS);
    AtomicHistogram live = waited.get();
    // Bucket by bucket, because the library's own copy fails if a value is recorded meanwhile.
    for (long value = 0;
        live != null && value <= LONGEST_MICROS;
        value = copy.nextNonEquivalentValue(value)) {
      long count = live.getCountAtValue(value) + (value == 0 ? atOnce.sum() : 0);
      if (count > 0) {
        copy.recordValueWithCount(value, count);
      }
    }
    if (live == null) {
      copy.recordValueWithCount(0, atOnce.sum());
    }
    return copy;
  }
}
