package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;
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
  private static final Lock LOCK = new ReentrantLock();

  private static final Condition REMOVED = LOCK.newCondition();
  private static final Map<ThreadState, EndpointState> ALL = new HashMap<>();

  private HeldReceives() {}

  /** False if the provider is already closing the consumer, so that it is too late to wait. */
  static boolean add(ThreadState caller, EndpointState consumer) {
    LOCK.lock();
    try {
      for (PendingClose pendingClose : PendingClose.underWay()) {
        if (pendingClose.reachedProvider && pendingClose.waitsFor(consumer)) {
          return false;
        }
      }
      ALL.put(caller, consumer);
      return true;
    } finally {
      LOCK.unlock();
    }
  }

  static void remove(ThreadState caller) {
    LOCK.lock();
    try {
      ALL.remove(caller);
      REMOVED.signalAll();
    } finally {
      LOCK.unlock();
    }
  }

  /** An interrupt does not end the wait, or a message could be both returned and redelivered. */
  static void awaitThoseOf(PendingClose pendingClose) {
    long deadline = System.nanoTime() + TIMEOUT_NANOS;
    boolean interrupted = false;
    LOCK.lock();
    try {
      for (long left = TIMEOUT_NANOS;
          left > 0 && ALL.values().stream().anyMatch(pendingClose::waitsFor); ) {
        try {
          left = REMOVED.awaitNanos(deadline - System.nanoTime());
        } catch (InterruptedException e) {
          interrupted = true;
        }
      }
      pendingClose.reachedProvider = true;
    } finally {
      LOCK.unlock();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
