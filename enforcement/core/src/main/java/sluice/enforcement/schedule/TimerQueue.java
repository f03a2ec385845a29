package sluice.enforcement.schedule;

import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Timers: actions that are due later. Any thread sets one; the scheduler's thread runs them, so
 * none may block. No lock guards them, so a new thread can take over from one that hangs.
 */
public final class TimerQueue {
  private final ConcurrentSkipListSet<Timer> waiting =
      new ConcurrentSkipListSet<>(
          (a, b) ->
              a.dueNanos != b.dueNanos
                  ? Long.signum(a.dueNanos - b.dueNanos)
                  : Long.compare(a.number, b.number));
  private final AtomicLong numbers = new AtomicLong();
  private final Runnable signal;

  /** Those numbered up to this are due at once. */
  private volatile long hurriedUpTo;

  private long hurriedSoFar;

  /**
   * Starts empty.
   *
   * @param signal run after each new timer, so that {@link #step} runs again
   */
  public TimerQueue(Runnable signal) {
    this.signal = signal;
  }

  /** Makes every timer that is set due now. An action must tolerate running early. */
  public void bringForward() {
    hurriedUpTo = numbers.get();
    signal.run();
  }

  public void set(long dueNanos, Runnable action) {
    waiting.add(new Timer(dueNanos, numbers.incrementAndGet(), action));
    signal.run();
  }

  /** Runs what is due. Returns the nanoseconds until more is, or {@link Long#MAX_VALUE}. */
  public long step(long nowNanos) {
    long hurried = hurriedUpTo;
    // One that an action sets waits for the next step, which its signal asks for.
    long newest = numbers.get();
    long soonest = Long.MAX_VALUE;
    for (Timer timer : waiting) {
      long left = timer.dueNanos - nowNanos;
      if (timer.number <= hurried || (left <= 0 && timer.number <= newest)) {
        if (waiting.remove(timer)) {
          timer.action.run();
        }
      } else {
        soonest = Math.min(soonest, Math.max(0, left));
        if (left > 0 && hurried == hurriedSoFar) {
          break;
        }
      }
    }
    hurriedSoFar = hurried;
    return soonest;
  }

  private static final class Timer {
    final long dueNanos;
    final long number;
    final Runnable action;

    Timer(long dueNanos, long number, Runnable action) {
      this.dueNanos = dueNanos;
      this.number = number;
      this.action = action;
    }
  }
}
