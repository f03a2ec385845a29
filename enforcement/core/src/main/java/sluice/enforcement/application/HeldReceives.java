package sluice.enforcement.application;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Tracks the {@code receive} calls that have a message and wait at a gate, so that a close or stop
 * can wait for them. JMS requires that, but the provider would not wait for these. The lock is
 * innermost.
 */
final class HeldReceives {
  /** Longer than a close lets any of them wait. */
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(3);

  /** Not a monitor, since waiting on one pins a virtual thread before Java 24. */
  private final Lock lock = new ReentrantLock();

  private final Condition removed = lock.newCondition();
  private final Map<CallerState, EndpointState> receives = new HashMap<>();

  private final Set<PendingClose> closes;

  HeldReceives(Set<PendingClose> closes) {
    this.closes = closes;
  }

  /** False if the provider is already closing the consumer, so that it is too late to wait. */
  boolean add(CallerState caller, EndpointState consumer) {
    lock.lock();
    try {
      for (PendingClose pendingClose : closes) {
        if (pendingClose.reachedProvider && pendingClose.waitsFor(consumer)) {
          return false;
        }
      }
      receives.put(caller, consumer);
      return true;
    } finally {
      lock.unlock();
    }
  }

  void remove(CallerState caller) {
    lock.lock();
    try {
      receives.remove(caller);
      removed.signalAll();
    } finally {
      lock.unlock();
    }
  }

  /** An interrupt does not end the wait, or a message could be both returned and redelivered. */
  void awaitThoseOf(PendingClose pendingClose) {
    long deadline = System.nanoTime() + TIMEOUT_NANOS;
    boolean interrupted = false;
    lock.lock();
    try {
      for (long left = TIMEOUT_NANOS;
          left > 0 && receives.values().stream().anyMatch(pendingClose::waitsFor); ) {
        try {
          left = removed.awaitNanos(deadline - System.nanoTime());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
      pendingClose.reachedProvider = true;
    } finally {
      lock.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
