package sluice.enforcement.shadow;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import sluice.enforcement.schedule.Scheduler;
import sluice.policy.model.PolicySnapshot;

/**
 * Simulates observed policies on a second scheduler. A shadow, which is a small record of a
 * message, waits there while the message itself goes on.
 */
public final class ShadowScheduler {
  /**
   * The most shadows at once. They take 36 bytes each, in rings that are at least a quarter full.
   */
  private static final int MOST_SHADOWS = 100_000;

  volatile Scheduler scheduler;
  final LongSupplier clock;
  private final AtomicInteger freeShadows = new AtomicInteger(MOST_SHADOWS);
  private volatile PolicySnapshot snapshot = PolicySnapshot.OFF;
  private volatile boolean failed;

  /**
   * Starts with no shadows.
   *
   * @param signal asks for a call of {@link #step}
   */
  public ShadowScheduler(LongSupplier clock, Runnable signal) {
    this.clock = clock;
    this.scheduler = new Scheduler(signal);
  }

  /** Lets all shadows go, and starts afresh, also after a fault. */
  public void adopt(PolicySnapshot next) {
    if (failed) {
      scheduler = scheduler.replace();
      failed = false;
    }
    snapshot = next;
    scheduler.adopt(next);
  }

  /** As {@link Scheduler#step}. After a fault no shadow waits until {@link #adopt}. */
  public long step(long nowNanos, Consumer<Throwable> onFault) {
    try {
      return scheduler.step(nowNanos);
    } catch (RuntimeException | Error fault) {
      abort();
      onFault.accept(fault);
      return 0;
    }
  }

  /** As {@link Scheduler#abort}. */
  public void abort() {
    scheduler.abort();
    failed = true;
  }

  boolean isSimulating(ShadowTrafficClass shadowClass) {
    return !failed && shadowClass.chain.snapshot == snapshot;
  }

  boolean claim(int shadows) {
    if (freeShadows.addAndGet(-shadows) >= 0) {
      return true;
    }
    release(shadows);
    return false;
  }

  void release(int shadows) {
    freeShadows.addAndGet(shadows);
  }
}
