package sluice.enforcement.window;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Finds out whether the window is what slows a consumer that acknowledges late, by trying one of
 * twice the size. It keeps each doubling that raises the rate of acknowledgements.
 *
 * <p>Timing alone cannot tell. A consumer that hands its messages to many threads, or whose batches
 * cross a long link, looks like one that is busy with a message at a time.
 */
final class ThroughputProbe {
  /** A placeholder until a window has its own. It is never updated. */
  static final ThroughputProbe UNUSED = new ThroughputProbe(0);

  /** The other estimates settle first. */
  private static final long FIRST_PROBE_NANOS = SECONDS.toNanos(5);

  private static final long PROBE_PERIOD_NANOS = MINUTES.toNanos(5);
  private static final long QUIET_NANOS = SECONDS.toNanos(30);
  private static final long LATE_NANOS = MILLISECONDS.toNanos(150);
  private static final long IDLE_NANOS = MILLISECONDS.toNanos(50);
  private static final long SHORTEST_INTERVAL_NANOS = MILLISECONDS.toNanos(200);
  private static final int FEWEST_MESSAGES = 24;
  private static final int LARGEST_WINDOW = 1 << 20;
  private static final double GAIN = 1.25;
  private static final double LOSS = 0.6;

  /** The size that has paid off, and the rate at that size; 0 if none has. */
  private int proven;

  private double provenRate;

  /** The size under test, and the rate that it must beat; 0 between tests. */
  private int trying;

  private double baseRate;
  private long nextProbeNanos;

  /** When a message more important than the consumer's other messages last asked for room. */
  private long importantNanos;

  // The interval that is being measured.
  private long startNanos;
  private long count;
  private boolean wasFull;
  private long lastIntervalNanos = Long.MAX_VALUE;

  ThroughputProbe(long nowNanos) {
    nextProbeNanos = nowNanos + FIRST_PROBE_NANOS;
    importantNanos = nowNanos - QUIET_NANOS;
    startNanos = nowNanos;
  }

  /** Lets the other estimates settle again before the next test. */
  void postpone(long nowNanos) {
    nextProbeNanos += Math.max(0, nowNanos + FIRST_PROBE_NANOS - nextProbeNanos);
  }

  /** The least that the window should be. */
  int floor() {
    return Math.max(proven, trying);
  }

  /**
   * Notes an important message. A probe would put such messages behind a second batch, so a
   * consumer that acknowledges in batches gets no first probe while they keep coming.
   */
  void importantArrived(long nowNanos) {
    importantNanos = nowNanos;
  }

  /** Notes a dispatch after the consumer had nothing in flight. Idle time is not measured. */
  void resumed(long idleNanos, long nowNanos) {
    if (idleNanos > IDLE_NANOS) {
      restart(nowNanos);
    }
  }

  /**
   * Takes in an acknowledgement.
   *
   * @param window the size in force
   * @param isFull whether the window was holding a message back
   */
  void acknowledged(
      int messages,
      long silenceNanos,
      int window,
      boolean isFull,
      boolean inBatches,
      long nowNanos) {
    long elapsed = nowNanos - startNanos;
    boolean isEnough =
        count >= Math.max(FEWEST_MESSAGES, 2L * window) || elapsed / 4 > lastIntervalNanos;
    // An interval ends between two batches, so that it holds whole ones.
    if (isEnough
        && elapsed >= SHORTEST_INTERVAL_NANOS
        && count > 0
        && silenceNanos >= elapsed / (2 * count)) {
      double rate = (double) count / (double) elapsed;
      boolean mayGain =
          inBatches ? nowNanos - importantNanos >= QUIET_NANOS : window / rate >= LATE_NANOS;
      judge(rate, window, wasFull && (proven > 0 || mayGain), nowNanos);
      lastIntervalNanos = proven > 0 ? elapsed : Long.MAX_VALUE;
      restart(nowNanos);
    }
    count += messages;
    wasFull |= isFull;
  }

  private void judge(double rate, int window, boolean isSuspect, long nowNanos) {
    if (trying > 0 && rate >= GAIN * baseRate) {
      proven = trying;
      provenRate = rate;
      trying = wasFull ? twice(window) : 0;
      baseRate = rate;
      nextProbeNanos = nowNanos + PROBE_PERIOD_NANOS;
    } else if (trying > 0) {
      trying = 0;
      provenRate = proven > 0 ? baseRate : 0;
      nextProbeNanos = nowNanos + PROBE_PERIOD_NANOS;
    } else if (proven > 0 && rate < LOSS * provenRate) {
      proven = 0;
      provenRate = 0;
      nextProbeNanos = nowNanos;
    } else if (nowNanos - nextProbeNanos >= 0 && provenRate > 0) {
      // It may need less by now. If not, the next test wins the size back.
      proven /= 2;
      provenRate = 0;
    } else if (nowNanos - nextProbeNanos >= 0 && isSuspect) {
      trying = twice(window);
      baseRate = rate;
    } else if (provenRate == 0) {
      proven /= 2;
    }
  }

  /** Starts a new interval, since the time so far says nothing about the rate. */
  void restart(long nowNanos) {
    startNanos = nowNanos;
    count = 0;
    wasFull = false;
  }

  private static int twice(int window) {
    return 2 * Math.min(window, LARGEST_WINDOW);
  }
}
