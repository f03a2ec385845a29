package sluice.enforcement.thread;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A thread that repeats a step, and between steps sleeps for as long as the step asks or until it
 * is signalled.
 */
public final class StepThread {
  private final String job;
  private final List<Thread> leftBehind = new ArrayList<>();
  private volatile @Nullable Run run;

  public StepThread(String job) {
    this.job = job;
  }

  /**
   * Starts a new thread. An earlier one is left behind, and ends after its present step.
   *
   * @param step returns the nanoseconds to sleep, with {@link Long#MAX_VALUE} for "until signalled"
   */
  public void start(LongSupplier step) {
    end();
    Run started = new Run(step);
    run = started;
    started.thread.start();
  }

  /**
   * Starts a thread in place of one that has died or hangs; always from the same thread. False, and
   * none runs, if too many of those left behind are still alive.
   */
  public boolean replace(LongSupplier step, int mostLeftBehind) {
    Run failed = run;
    if (failed != null) {
      leftBehind.add(failed.thread);
    }
    leftBehind.removeIf(thread -> !thread.isAlive());
    if (leftBehind.size() > mostLeftBehind) {
      end();
      return false;
    }
    start(step);
    return true;
  }

  /** Ends the thread, and waits for a step that is under way. It can be started again. */
  public void stop() throws InterruptedException {
    Run ending = run;
    end();
    if (ending != null) {
      ending.thread.join();
    }
  }

  /** As {@link #stop}, without the wait. */
  public void end() {
    Run ending = run;
    run = null;
    if (ending != null) {
      ending.signal();
    }
  }

  /** A signal during a step is kept, and cancels the sleep that follows. */
  public void signal() {
    Run present = run;
    if (present != null) {
      present.signal();
    }
  }

  /** Null unless it was started, and not ended since. */
  @Nullable Run run() {
    return run;
  }

  /** One thread's steps. */
  final class Run {
    final Thread thread;

    /** Odd during a step. */
    volatile long progress;

    /** The park permit alone is not enough: a lock taken during a step can use it up. */
    private volatile boolean signalled;

    private Run(LongSupplier step) {
      thread = DaemonThreads.create(job, () -> repeat(step));
    }

    /** Whether it is in a step, or has been asked for one. */
    boolean hasWork() {
      return signalled || progress % 2 == 1;
    }

    private void signal() {
      signalled = true;
      LockSupport.unpark(thread);
    }

    private void repeat(LongSupplier step) {
      for (long steps = 0; run == this; steps++) {
        progress = 2 * steps + 1;
        signalled = false;
        long sleepNanos = step.getAsLong();
        progress = 2 * steps + 2;
        // A host that interrupts every thread would turn sleep into spinning.
        Thread.interrupted();
        if (signalled || run != this) {
          continue;
        }
        if (sleepNanos == Long.MAX_VALUE) {
          LockSupport.park(StepThread.this);
        } else {
          LockSupport.parkNanos(StepThread.this, sleepNanos);
        }
      }
    }
  }
}
