package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Decides when to restart the scheduler after it has failed. The pause doubles with each failure,
 * and is short again after a long time without one.
 */
public final class RestartBackoff {
  private static final long SHORTEST_NANOS = SECONDS.toNanos(1);
  private static final long LONGEST_NANOS = MINUTES.toNanos(5);
  private static final long FORGOTTEN_AFTER_NANOS = MINUTES.toNanos(10);

  private long pauseNanos;
  private long dueNanos;

  /** Notes a failure, and returns the pause that starts now. */
  public synchronized long fail(long nowNanos) {
    boolean isFirst = pauseNanos == 0 || nowNanos - dueNanos > FORGOTTEN_AFTER_NANOS;
    pauseNanos = isFirst ? SHORTEST_NANOS : Math.min(LONGEST_NANOS, 2 * pauseNanos);
    dueNanos = nowNanos + pauseNanos;
    return pauseNanos;
  }

  /** Zero once the pause is over. */
  public synchronized long nanosLeft(long nowNanos) {
    return Math.max(0, dueNanos - nowNanos);
  }
}
