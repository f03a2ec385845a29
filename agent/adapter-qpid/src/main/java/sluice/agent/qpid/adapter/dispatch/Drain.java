package sluice.agent.qpid.adapter.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The state of an AMQP 1.0 client's drain, with which it ends a {@code receiveNoWait} or a timed
 * {@code receive}. An empty answer while a message is held would look like an empty queue, so it is
 * put off. A client also drains before a rollback, so that lasts only briefly.
 */
final class Drain {
  private static final long PATIENCE_MILLIS = 250;

  /** Whether a drain is under way, and has had no message yet. */
  private boolean awaitsMessage;

  private boolean hasOpenedWindow;
  private long dueNanos;

  void start() {
    if (!awaitsMessage) {
      awaitsMessage = true;
      hasOpenedWindow = false;
      dueNanos = System.nanoTime() + MILLISECONDS.toNanos(PATIENCE_MILLIS);
    }
  }

  /** Notes that the client has got a message, or its answer. */
  void end() {
    awaitsMessage = false;
  }

  /** True once in each drain: the client has nothing left to take, so a full window should open. */
  boolean opensWindow() {
    boolean opens = awaitsMessage && !hasOpenedWindow;
    hasOpenedWindow = true;
    return opens;
  }

  /** How much longer an empty answer should wait; 0 if it should go now. */
  long millisToWait() {
    long left = awaitsMessage ? dueNanos - System.nanoTime() : 0;
    return left <= 0 ? 0 : left / MILLISECONDS.toNanos(1) + 1;
  }
}
