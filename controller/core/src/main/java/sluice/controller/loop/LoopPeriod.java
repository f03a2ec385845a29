package sluice.controller.loop;

/**
 * A loop's period. It runs only from {@link #next}, so a loop at rest acts at once when it is
 * stirred.
 */
final class LoopPeriod {
  private final long periodNanos;
  private boolean running;
  private long dueNanos;

  LoopPeriod(long periodNanos) {
    this.periodNanos = periodNanos;
  }

  boolean isDue(long nowNanos) {
    running &= nanosLeft(nowNanos) > 0;
    return !running;
  }

  long nanosLeft(long nowNanos) {
    return dueNanos - nowNanos;
  }

  /** Starts a period, and returns its length. */
  long next(long nowNanos) {
    running = true;
    dueNanos = nowNanos + periodNanos;
    return periodNanos;
  }
}
