package sluice.enforcement.thread;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.Consumer;

/**
 * Notices that a thread which repeats a step has died or hangs. It has no thread of its own: one
 * other thread calls {@link #look} a few times a second.
 */
public final class Watchdog {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(5);

  /** A longer gap between two looks is a pause of the whole JVM, or of the thread that looks. */
  private static final long LONGEST_GAP_NANOS = SECONDS.toNanos(1) / 2;

  private final StepThread watched;
  private final Consumer<Throwable> rescue;
  private long lastProgress = -1;
  private long lastLookNanos;
  private long stuckNanos;

  /**
   * Watches that thread.
   *
   * @param rescue is given the cause of a failure, with the stack of a thread that hangs
   */
  public Watchdog(StepThread watched, Consumer<Throwable> rescue) {
    this.watched = watched;
    this.rescue = rescue;
  }

  public void look(long nowNanos) {
    StepThread.Run run = watched.run();
    long progress = run != null && run.hasWork() ? run.progress : -1;
    stuckNanos =
        progress >= 0 && progress == lastProgress
            ? stuckNanos + Math.min(nowNanos - lastLookNanos, LONGEST_GAP_NANOS)
            : 0;
    lastProgress = progress;
    lastLookNanos = nowNanos;
    if (run == null) {
      return;
    }
    if (run.thread.getState() == Thread.State.TERMINATED && watched.run() == run) {
      raise("its thread has died", run);
    } else if (stuckNanos >= PATIENCE_NANOS) {
      raise("its thread has hung for " + NANOSECONDS.toSeconds(stuckNanos) + " s", run);
    }
  }

  private void raise(String what, StepThread.Run run) {
    lastProgress = -1;
    Throwable cause = new IllegalStateException(what);
    cause.setStackTrace(run.thread.getStackTrace());
    rescue.accept(cause);
  }
}
