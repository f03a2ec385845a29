package sluice.agent.classic.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;

import org.apache.activemq.broker.region.MessageReference;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a queue's dispatch from passing messages that another thread is paging in.
 *
 * <p>A browse, the check for expiry or an operator's command takes messages from the cursor, and
 * lists them for dispatch only afterwards. In between, the queue's own thread could page in later
 * ones and send them first. Its lock is innermost.
 */
final class ForcedPageIn {
  /** The timeout for a page-in that fails, or lists none of what it took. */
  private static final long TIMEOUT_MILLIS = 1000;

  private static final ThreadLocal<@Nullable Boolean> FORCED = new ThreadLocal<>();

  private final Runnable wake;
  private volatile boolean underWay;
  private long tookNanos;
  private boolean heldUp;

  ForcedPageIn(Runnable wake) {
    this.wake = wake;
  }

  /** Says whether the page-in that this thread begins is a forced one. */
  static void begin(boolean forced) {
    FORCED.set(forced ? true : null);
  }

  /** Notes that this thread took a message from the cursor. */
  void took(MessageReference node) {
    if (FORCED.get() != null && !node.isExpired()) {
      synchronized (this) {
        underWay = true;
        tookNanos = System.nanoTime();
      }
    }
  }

  /** Notes that this thread is listing what it took, under the queue's dispatch lock. */
  void listed() {
    if (underWay && FORCED.get() != null && end()) {
      wake.run();
    }
  }

  /** Whether this thread must page in nothing for now. If so, the queue is woken later. */
  boolean holdsUp() {
    if (!underWay || FORCED.get() != null) {
      return false;
    }
    synchronized (this) {
      underWay &= System.nanoTime() - tookNanos < MILLISECONDS.toNanos(TIMEOUT_MILLIS);
      if (underWay && !heldUp) {
        heldUp = true;
        AGENT.after(TIMEOUT_MILLIS, this::giveUp);
      }
      return underWay;
    }
  }

  private void giveUp() {
    boolean wakes;
    synchronized (this) {
      wakes = heldUp;
      heldUp = false;
    }
    if (wakes) {
      wake.run();
    }
  }

  /** True if the dispatch was held up. */
  private synchronized boolean end() {
    boolean wakes = heldUp;
    underWay = false;
    heldUp = false;
    return wakes;
  }
}
