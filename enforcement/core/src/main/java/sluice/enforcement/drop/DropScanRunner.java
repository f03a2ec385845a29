package sluice.enforcement.drop;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import sluice.enforcement.schedule.TimerQueue;

/**
 * Runs the drop scans of one queue, one at a time. A request that comes during a scan causes
 * another. Its lock is innermost.
 */
public final class DropScanRunner {
  /**
   * The longest delay, which bounds how long a timer keeps the queue in memory. A scan that comes
   * early asks for the next.
   */
  private static final long FURTHEST_NANOS = SECONDS.toNanos(10);

  private final TimerQueue timers;
  private final Executor threads;
  private final Runnable scan;
  private boolean running;
  private boolean requested;
  private long dueNanos;

  /**
   * The executor is called on the scheduler's thread, and must not block. The scan must not throw.
   */
  public DropScanRunner(TimerQueue timers, Executor threads, Runnable scan) {
    this.timers = timers;
    this.threads = threads;
    this.scan = scan;
  }

  /** Asks for a scan that begins after this call, and no later than about the given delay. */
  public synchronized void request(long inNanos, long nowNanos) {
    long due = nowNanos + Math.min(inNanos, FURTHEST_NANOS);
    if (!requested || due - dueNanos < 0) {
      requested = true;
      dueNanos = due;
      setTimer();
    }
  }

  private void setTimer() {
    long due = dueNanos;
    if (requested && !running) {
      timers.set(due, () -> start(due));
    }
  }

  private void start(long due) {
    synchronized (this) {
      if (running || !requested || dueNanos != due) {
        return;
      }
      requested = false;
      running = true;
    }
    try {
      threads.execute(this::run);
    } catch (RuntimeException brokerStopping) {
      end();
    }
  }

  private void run() {
    try {
      scan.run();
    } finally {
      end();
    }
  }

  private synchronized void end() {
    running = false;
    setTimer();
  }
}
