package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import sluice.agent.runtime.Tally;
import sluice.enforcement.Choice;
import sluice.enforcement.drop.Drop;
import sluice.policy.model.OnDrop;
import sluice.policy.model.Policy;

/**
 * How long one consumer's messages have waited in this JVM, for {@code max-delay}. Its lock is
 * innermost.
 *
 * <p>No provider says when a message reached its prefetch buffer. But it cannot have been there for
 * longer than the consumer has been busy without a break, nor for longer than it is older than the
 * promptest message so far. So a producer's slow clock alone drops nothing.
 */
final class Lateness {
  /** An idle moment shows that the buffer was empty, and undoes this many busy ones. */
  private static final int BUSY_PER_IDLE = 10;

  /** What a provider takes between two messages that it has at hand. */
  private static final long HAND_OVER_NANOS = MILLISECONDS.toNanos(1);

  private long busyNanos;
  private long sinceNanos = System.nanoTime();
  private long promptestMillis = Long.MAX_VALUE;

  static void count(Policy policy, Passenger message) {
    Tally.of(policy.name).dropped(Drop.Cause.MAX_DELAY.key, message.address());
  }

  /**
   * An application has no expiry path, so a persistent message is dropped only where the policy
   * says {@code discard}.
   */
  static boolean mayDrop(Choice choice, Passenger message) {
    return choice.verdict.drops.maxDelayFrom != null
        && (!message.persistent() || choice.verdict.drops.onDrop(OnDrop.EXPIRE) == OnDrop.DISCARD)
        && message.mayBeDropped();
  }

  /** The consumer takes a message. Returns when that arrived, at the latest. */
  synchronized long begin(long sentMillis) {
    long now = System.nanoTime();
    long idle = Math.max(0, now - sinceNanos - HAND_OVER_NANOS);
    busyNanos = idle > busyNanos / BUSY_PER_IDLE ? 0 : busyNanos - BUSY_PER_IDLE * idle;
    sinceNanos = now;
    if (sentMillis <= 0) {
      return now;
    }
    long ageMillis = System.currentTimeMillis() - sentMillis;
    promptestMillis = Math.min(promptestMillis, ageMillis);
    return now - Math.min(busyNanos, MILLISECONDS.toNanos(ageMillis - promptestMillis));
  }

  /** The consumer is ready for the next. */
  synchronized void end() {
    long now = System.nanoTime();
    busyNanos += now - sinceNanos;
    sinceNanos = now;
  }
}
