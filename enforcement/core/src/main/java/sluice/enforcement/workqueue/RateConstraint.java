package sluice.enforcement.workqueue;

import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.Reservation;
import sluice.enforcement.schedule.Waiter;

/**
 * The rates of some limits. It waits its turn at their limiters as a gate does, and then holds the
 * grant for one message until that has passed its gate.
 */
final class RateConstraint extends Constraint {
  /** Stands for a message's headers, so that an empty body has a size too. */
  private static final int HEADER_BYTES = 256;

  /** The reservation's wake ends a wait. Asking again this seldom bounds the harm of a lost one. */
  private static final long LONGEST_WAIT_NANOS = TimeUnit.SECONDS.toNanos(10);

  private final List<LimitKey> keys;
  private final Constraints owner;
  private final Waiter waiter;
  private @Nullable LimiterChain chain;

  /** The chain that has been charged {@link #grantedBytes} in advance. */
  @Nullable LimiterChain granted;

  private long grantedBytes;

  /** From a reservation's filing until the dispatch that its grant has woken is over. */
  private volatile boolean reserves;

  RateConstraint(List<LimitKey> keys, Constraints owner) {
    this.keys = keys;
    this.owner = owner;
    this.waiter = new Waiter(owner.limits.get().scheduler(), this::woken);
  }

  @Override
  long nanosUntilOpen(ScheduledMessage message, long nowNanos) {
    SharedLimits limits = owner.limits.get();
    if (granted != null && granted.snapshot == limits.snapshot()) {
      return 0;
    }
    LimiterChain now = chainFor(message.subQueue.rules.importance, limits);
    long bytes = message.bytes + HEADER_BYTES;
    boolean reserved = reserves;
    reserves = true; // Before asking, since the wake may come at once.
    if (!waiter.take(now, bytes, message.subQueue, each -> each.listed.size(), owner.clock)) {
      return LONGEST_WAIT_NANOS;
    }
    reserves = reserved && reserves; // No new reservation; an earlier one may have ended meanwhile.

    owner.grant(this);
    granted = now;
    grantedBytes = bytes;
    if (!parked.isEmpty() && !equals(message.subQueue.releasedFrom)) {
      // This message has used or withdrawn the reservation whose wake the parked ones wait for.
      wake.run();
    }
    return 0;
  }

  /** Undoes the charge in advance. The gate charges the message's real size. */
  void refund() {
    if (granted != null) {
      granted.refund(grantedBytes);
      granted = null;
    }
  }

  @Override
  void dispatched(long nowNanos) {
    refund();
  }

  @Override
  String reason() {
    return "the limit of " + owner.limits.get().describeRates(keys);
  }

  @Override
  void close() {
    refund();
    waiter.withdraw();
  }

  /** Keeps the chain of a reservation, unless a more important message can still improve that. */
  private LimiterChain chainFor(int importance, SharedLimits limits) {
    LimiterChain known = chain;
    if (known == null
        || known.snapshot != limits.snapshot()
        || known.isStale()
        || (importance != known.importance
            && (!reserves || (importance > known.importance && waiter.isWaiting())))) {
      known = limits.rateLimiters(keys, owner.client, importance);
      chain = known;
    }
    return known;
  }

  private void woken(Reservation due) {
    owner.woken(
        this,
        () -> {
          due.end();
          reserves = waiter.isWaiting();
        });
  }
}
