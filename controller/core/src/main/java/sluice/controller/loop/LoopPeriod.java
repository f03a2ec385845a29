package sluice.controller.loop;

/**
 * The timer for a control loop's period. It starts only with {@link #next}, so an idle loop acts at
 * once when traffic wakes it.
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
