package sluice.enforcement.feedback;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/**
 * Counts how many of one policy's messages meet its latency {@code target}. Any thread may use it.
 */
public final class LatencyTarget {
  public final String policy;
  public final long nanos;

  // Set by the controller, for reports.
  public volatile double boost = 1;
  public volatile boolean outOfReach;

  private final TrafficSignal trafficSignal;
  private final LongAdder early = new LongAdder();
  private final LongAdder close = new LongAdder();
  private final LongAdder late = new LongAdder();
  private final AtomicInteger strugglingLevels = new AtomicInteger();

  public LatencyTarget(String policy, long nanos, TrafficSignal trafficSignal) {
    this.policy = policy;
    this.nanos = nanos;
    this.trafficSignal = trafficSignal;
  }

  public void waited(long waitedNanos, int importance) {
    if (waitedNanos <= nanos / 2) {
      early.increment();
      return;
    }
    (waitedNanos > nanos ? late : close).increment();
    if ((strugglingLevels.get() & (1 << importance)) == 0) {
      strugglingLevels.accumulateAndGet(1 << importance, (a, b) -> a | b);
    }
    trafficSignal.run();
  }

  /** The messages so far that waited at most half the target. */
  public long early() {
    return early.sum();
  }

  /** Those that waited longer, but met it. */
  public long close() {
    return close.sum();
  }

  public long late() {
    return late.sum();
  }

  /** The lowest importance among those not early since the last call; 32 if there were none. */
  public int takeLevel() {
    return Integer.numberOfTrailingZeros(strugglingLevels.getAndSet(0));
  }
}
