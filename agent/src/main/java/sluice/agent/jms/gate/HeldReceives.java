package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;

/**
 * The receives that have a message and wait at a gate. A provider's close and stop would not wait
 * for them, as JMS asks. The lock is innermost.
 */
final class HeldReceives {
  /** Longer than a close lets any of them wait. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(3);

  private static final Map<Caller, Endpoint> ALL = new HashMap<>();

  private HeldReceives() {}

  /** False if the provider is already closing the consumer, so that it is too late to wait. */
  static synchronized boolean add(Caller caller, Endpoint consumer) {
    for (Closing closing : Closing.underWay()) {
      if (closing.reachedProvider && closing.waitsFor(consumer)) {
        return false;
      }
    }
    ALL.put(caller, consumer);
    return true;
  }

  static synchronized void remove(Caller caller) {
    ALL.remove(caller);
    HeldReceives.class.notifyAll();
  }

  static synchronized void awaitThoseOf(Closing closing) {
    long deadline = System.nanoTime() + PATIENCE_NANOS;
    try {
      for (long left;
          ALL.values().stream().anyMatch(closing::waitsFor)
              && (left = deadline - System.nanoTime()) > 0; ) {
        NANOSECONDS.timedWait(HeldReceives.class, left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    closing.reachedProvider = true;
  }
}
