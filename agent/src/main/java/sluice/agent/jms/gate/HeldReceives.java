package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.HashMap;
import java.util.Map;

/**
 * The receives that have a message and wait at a gate. To the provider they have returned, so its
 * close and stop would not wait for them, as JMS asks. The lock is innermost.
 */
final class HeldReceives {
  /** Longer than a close lets any of them wait. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(3);

  private static final Map<Caller, Endpoint> ALL = new HashMap<>();

  private HeldReceives() {}

  static synchronized void add(Caller caller, Endpoint consumer) {
    ALL.put(caller, consumer);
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
  }
}
