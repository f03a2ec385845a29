package sluice.enforcement.thread;

import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Repeats a step, sleeping for as long as it asks or until it is signalled. */
public final class StepThread {
  private final String job;
  private volatile @Nullable Thread thread;

  /** The park permit alone is not enough: a lock taken during a step can use it up. */
  private volatile boolean signalled;

  public StepThread(String job) {
    this.job = job;
  }

  /**
   * Takes a step that returns the nanoseconds to sleep, with {@link Long#MAX_VALUE} for "until
   * signalled".
   */
  public void start(LongSupplier step) {
    Thread started =
        Daemons.create(
            job,
            () -> {
              while (Thread.currentThread().equals(thread)) {
                signalled = false;
                long sleepNanos = step.getAsLong();
                Thread.interrupted(); // A host that interrupts every thread would turn sleep into
                // spinning.
                if (signalled || !Thread.currentThread().equals(thread)) {
                  continue;
                }
                if (sleepNanos == Long.MAX_VALUE) {
                  LockSupport.park(this);
                } else {
                  LockSupport.parkNanos(this, sleepNanos);
                }
              }
            });
    thread = started;
    started.start();
  }

  /** Ends the thread, and waits for a step that is under way. It can be started again. */
  public void stop() throws InterruptedException {
    Thread ending = thread;
    end();
    if (ending != null) {
      ending.join();
    }
  }

  /** The same without the wait. */
  public void end() {
    Thread ending = thread;
    thread = null;
    signalled = true;
    LockSupport.unpark(ending);
  }

  /** A signal during a step is kept, and cancels the sleep that follows. */
  public void signal() {
    signalled = true;
    LockSupport.unpark(thread);
  }
}
