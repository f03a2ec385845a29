package sluice.enforcement.demand;

import org.jspecify.annotations.Nullable;

/**
 * Measures the traffic that arrives in one queue or subscription, before any shaping or drop, and
 * how many messages wait in it. Its lock is innermost.
 */
public final class QueueArrivalRate {
  private static final int MEAN_OF = 16;

  private @Nullable RateMeter arrivals;
  private double meanBytes;
  private long waiting;

  public synchronized void add(long bytes, long nowNanos) {
    if (arrivals == null) {
      arrivals = new RateMeter();
      meanBytes = (double) bytes;
    }
    arrivals.add(bytes, nowNanos);
    meanBytes += ((double) bytes - meanBytes) / MEAN_OF;
  }

  public synchronized void noteWaiting(long messages) {
    waiting = messages;
  }

  synchronized long waiting() {
    return waiting;
  }

  synchronized double meanBytes() {
    return meanBytes;
  }

  synchronized double messagesPerSecond(long nowNanos) {
    return arrivals == null ? 0 : arrivals.messagesPerSecond(nowNanos);
  }

  synchronized double bytesPerSecond(long nowNanos) {
    return arrivals == null ? 0 : arrivals.bytesPerSecond(nowNanos);
  }
}
