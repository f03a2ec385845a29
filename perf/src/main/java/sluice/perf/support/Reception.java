package sluice.perf.support;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.HdrHistogram.ConcurrentHistogram;
import org.HdrHistogram.Histogram;

/** What one group of subscribers got of one feed. */
public final class Reception {
  /** One message that came. */
  public record Arrival(long nanos, long latencyNanos, int publisher, long bytes) {}

  private final ConcurrentLinkedQueue<Arrival> arrivals = new ConcurrentLinkedQueue<>();
  private final AtomicLong expected = new AtomicLong();
  private final Histogram latencyMicros = new ConcurrentHistogram(MINUTES.toMicros(30), 3);

  public void expect(long messages) {
    expected.addAndGet(messages);
  }

  /** As {@link #record(long)}, for a benchmark that looks at single messages. */
  public void record(long latencyNanos, int publisher, long bytes) {
    record(latencyNanos);
    arrivals.add(new Arrival(System.nanoTime(), latencyNanos, publisher, bytes));
  }

  public List<Arrival> arrivals() {
    return List.copyOf(arrivals);
  }

  /** The latencies in ms, rising, of the messages that were due in a span of time. */
  public double[] latenciesOfThoseDue(long fromNanos, long untilNanos) {
    return arrivals.stream()
        .filter(
            each ->
                each.nanos() - each.latencyNanos() >= fromNanos
                    && each.nanos() - each.latencyNanos() < untilNanos)
        .mapToDouble(each -> (double) each.latencyNanos() / 1e6)
        .sorted()
        .toArray();
  }

  /** Of such latencies. Messages that were expected and never came count as the slowest. */
  public static double percentile(double[] rising, double expected, double percentile) {
    int index = (int) Math.ceil(expected * percentile / 100) - 1;
    return index < rising.length ? rising[index] : Double.POSITIVE_INFINITY;
  }

  /** The bytes of payload that came in a span of time. */
  public long bytesBetween(long fromNanos, long untilNanos) {
    return arrivals.stream()
        .filter(each -> each.nanos() >= fromNanos && each.nanos() < untilNanos)
        .mapToLong(Arrival::bytes)
        .sum();
  }

  public double meanBytes() {
    return arrivals.stream().mapToLong(Arrival::bytes).average().orElse(0);
  }

  /** The standard deviation of the latency. */
  public double jitterMillis() {
    return latencyMicros.getStdDeviation() / 1000;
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
