package sluice.enforcement.drop;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongSupplier;
import sluice.enforcement.schedule.TimerQueue;

/**
 * The consumer gates that wait for a drop scan of one queue. A scan can hang, as on a full
 * dead-letter queue, so they are woken after a second in any case. Its lock is innermost.
 */
public final class GatesAwaitingScan {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(1);

  private final TimerQueue timers;
  private final LongSupplier clock;
  private final Set<Runnable> wakes = new HashSet<>();
  private long heldSinceNanos;
  private boolean timerIsSet;
  private boolean gaveUp;

  public GatesAwaitingScan(TimerQueue timers, LongSupplier clock) {
    this.timers = timers;
    this.clock = clock;
  }

  /** Adds the action that wakes a gate. It must not block. */
  public synchronized void add(Runnable wake) {
    if (wakes.isEmpty()) {
      heldSinceNanos = clock.getAsLong();
    }
    wakes.add(wake);
    if (!timerIsSet) {
      setTimer();
    }
  }

  public synchronized boolean isEmpty() {
    return wakes.isEmpty();
  }

  /** Whether overdue messages are to pass until the scan ends. */
  public synchronized boolean gaveUp() {
    return gaveUp;
  }

  public void wake() {
    List<Runnable> held;
    synchronized (this) {
      held = new ArrayList<>(wakes);
      wakes.clear();
    }
    held.forEach(Runnable::run);
  }

  public void scanEnded() {
    synchronized (this) {
      gaveUp = false;
    }
    wake();
  }

  private void setTimer() {
    timerIsSet = true;
    timers.set(heldSinceNanos + PATIENCE_NANOS, this::checkPatience);
  }

  private void checkPatience() {
    synchronized (this) {
      timerIsSet = false;
      if (wakes.isEmpty()) {
        return;
      }
      if (clock.getAsLong() - heldSinceNanos < PATIENCE_NANOS) {
        setTimer();
        return;
      }
      gaveUp = true;
    }
    wake();
  }
}
