package sluice.agent.classic.adapter.dispatch;

/**
 * Estimates how much of a topic subscriber's backlog waits because of Sluice. The broker's
 * pending-message limit is for slow consumers, and must not count that part.
 *
 * <p>While Sluice holds a consumer that has room, that is the whole backlog. Otherwise it is what
 * the consumer would have taken during the holds, at the pace that it shows between them. So a
 * consumer that has stopped soon meets the limit in full. The subscription's lock guards it.
 */
final class HeldBacklog {
  /** True from the first hold until the backlog is gone. */
  private boolean active;

  private boolean held;
  private long startNanos;
  private long heldSinceNanos;
  private long heldNanos;
  private long sent;

  /** The backlog at the latest hold, or the smallest since. */
  private int ceiling;

  boolean isActive() {
    return active;
  }

  /** Notes a hold. {@code backlog} includes the message that was refused. */
  void held(int backlog, long nowNanos) {
    if (!active) {
      active = true;
      startNanos = nowNanos;
      heldNanos = 0;
      sent = 0;
    }
    if (!held) {
      held = true;
      heldSinceNanos = nowNanos;
    }
    ceiling = backlog;
  }

  /**
   * Notes that a message went, or must wait for the consumer itself. {@code backlog} is what is
   * left.
   */
  void released(boolean messageWent, int backlog, long nowNanos) {
    if (held) {
      held = false;
      heldNanos += nowNanos - heldSinceNanos;
      ceiling = backlog;
    }
    sent += messageWent ? 1 : 0;
    ceiling = Math.min(ceiling, backlog);
    active &= ceiling > 0;
  }

  /**
   * How many messages of the backlog do not count toward the limit. {@code full} is whether the
   * consumer's prefetch is full.
   */
  int excused(int backlog, boolean full, int prefetch, long nowNanos) {
    if (!active) {
      return 0;
    }
    if (!full) {
      return backlog;
    }
    long waitedNanos = heldNanos + (held ? nowNanos - heldSinceNanos : 0);
    double taken = Math.max(0, sent - prefetch) + 1.0;
    double wouldHaveTaken = taken * waitedNanos / Math.max(1, nowNanos - startNanos - waitedNanos);
    return (int) Math.min(Math.min(backlog, ceiling), wouldHaveTaken);
  }
}
