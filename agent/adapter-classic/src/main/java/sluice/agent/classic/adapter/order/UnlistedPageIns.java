package sluice.agent.classic.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;

import java.util.HashMap;
import java.util.Map;

/**
 * Keeps a queue's dispatch from passing messages that another thread is paging in.
 *
 * <p>A page-in takes messages from the cursor under one lock, and lists them for dispatch under
 * another. Besides the queue's own thread, a browse, the check for expiry and an operator's command
 * page in too. Between one thread's two steps, another could page in later messages and send them
 * first. Its lock is innermost.
 */
final class UnlistedPageIns {
  /** The timeout for a page-in that fails, or lists none of what it took. */
  private static final long TIMEOUT_MILLIS = 1000;

  private final Runnable wake;

  /** When each thread that has yet to list its messages took them. */
  private final Map<Thread, Long> tookNanos = new HashMap<>(2);

  private volatile boolean hasSome;
  private boolean dispatchWaits;

  UnlistedPageIns(Runnable wake) {
    this.wake = wake;
  }

  /** Notes that this thread has taken messages. It must still hold the lock on the cursor. */
  synchronized void took() {
    tookNanos.put(Thread.currentThread(), System.nanoTime());
    hasSome = true;
  }

  /** Notes that this thread is listing whatever it took, under the queue's dispatch lock. */
  void listed() {
    if (hasSome && forgetThisThread()) {
      wakeIfDispatchWaits();
    }
  }

  /** Whether nothing may be dispatched for now. If so, the queue is woken later. */
  boolean holdsUpDispatch() {
    if (!hasSome) {
      return false;
    }
    synchronized (this) {
      long now = System.nanoTime();
      tookNanos.values().removeIf(took -> now - took >= MILLISECONDS.toNanos(TIMEOUT_MILLIS));
      hasSome = !tookNanos.isEmpty();
      if (hasSome && !dispatchWaits) {
        AGENT.after(TIMEOUT_MILLIS, this::wakeIfDispatchWaits);
        dispatchWaits = true;
      }
      return hasSome;
    }
  }

  private synchronized boolean forgetThisThread() {
    boolean hadTaken = tookNanos.remove(Thread.currentThread()) != null;
    hasSome = !tookNanos.isEmpty();
    return hadTaken && dispatchWaits;
  }

  private void wakeIfDispatchWaits() {
    boolean wakes;
    synchronized (this) {
      wakes = dispatchWaits;
      dispatchWaits = false;
    }
    if (wakes) {
      wake.run();
    }
  }
}
