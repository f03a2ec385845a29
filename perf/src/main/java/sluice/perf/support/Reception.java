package sluice.perf.support;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** What one group of subscribers got of one feed. */
public final class Reception {
  private final AtomicLong expected = new AtomicLong();
  private final Histogram latencyMicros = new ConcurrentHistogram(MINUTES.toMicros(30), 3);

  public void expect(long messages) {
    expected.addAndGet(messages);
  }

  public void record(long latencyNanos) {
    latencyMicros.recordValue(NANOSECONDS.toMicros(latencyNanos));
  }

  public long received() {
    return latencyMicros.getTotalCount();
  }

  public double percentReceived() {
    return 100.0 * (double) received() / (double) expected.get();
  }

  /** Among the messages that arrived. */
  public double latencyMillis(double percentile) {
    return received() == 0
        ? Double.POSITIVE_INFINITY
        : (double) latencyMicros.getValueAtPercentile(percentile) / 1000;
  }
}
