package sluice.enforcement;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.share.RateShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.Rate;
import sluice.spi.host.MemoryLease;

/**
 * Enforces one rate of a limit, with a separate limiter for each client, user, destination or
 * property value.
 */
final class KeyedRateLimiters {
  /** Roughly the heap that one limiter takes, without the characters of its key. */
  private static final int LIMITER_BYTES = 640;

  /**
   * Past this many keys with tokens spent, or without memory for another, new keys share one
   * limiter.
   */
  static final int MAX_SHARERS = 100_000;

  private static final int MAX_KEY_LENGTH = 256;
  private static final int MIN_CLEANUP_SIZE = 1024;

  private final Rate rate;
  private final MemoryLease memory;

  private final ConcurrentHashMap<String, RateLimiter> limiters = new ConcurrentHashMap<>();
  private final AtomicInteger newKeysUntilCleanup = new AtomicInteger(MIN_CLEANUP_SIZE);

  private @Nullable RateLimiter overflow;

  /** Null unless a fleet divides the rate. */
  private final @Nullable RateShare share;

  KeyedRateLimiters(Rate rate, @Nullable RateShare share, MemoryLease memory) {
    this.share = share;
    this.memory = memory;
    this.rate = rate;
  }

  RateLimiter of(String sharer, long nowNanos) {
    String key =
        share != null
            ? FleetBudget.hash(sharer)
            : sharer.length() <= MAX_KEY_LENGTH
                ? sharer
                : sharer.substring(0, MAX_KEY_LENGTH) + sharer.hashCode();
    RateLimiter known = limiters.get(key);
    if (known != null) {
      return known;
    }
    if (newKeysUntilCleanup.decrementAndGet() == 0) {
      limiters.forEach(
          (name, limiter) -> {
            if (limiter.retireIfIdle(nowNanos)) {
              limiters.computeIfPresent(
                  name, (same, found) -> found == limiter ? forget(name) : found);
            }
          });
      newKeysUntilCleanup.set(Math.max(MIN_CLEANUP_SIZE, limiters.size() / 2));
    }
    RateLimiter own =
        limiters.size() >= MAX_SHARERS
            ? null
            : limiters.computeIfAbsent(
                key,
                name ->
                    memory.take(LIMITER_BYTES + name.length()) ? newLimiter(name, nowNanos) : null);
    return own != null ? own : overflow(nowNanos);
  }

  private synchronized RateLimiter overflow(long nowNanos) {
    if (overflow == null) {
      overflow = newLimiter("overflow", nowNanos);
    }
    return overflow;
  }

  private RateLimiter newLimiter(String key, long nowNanos) {
    return share == null
        ? new RateLimiter(rate, false, nowNanos)
        : share.limiterOf(key, false, nowNanos);
  }

  /** Runs while the map has the key locked, so that no new limiter is made for it meanwhile. */
  private @Nullable RateLimiter forget(String key) {
    memory.give(LIMITER_BYTES + key.length());
    if (share != null) {
      share.forget(key);
    }
    return null;
  }

  /** Frees its memory for other limits, once a reload has replaced it. */
  void retire() {
    memory.end();
  }

  int size() {
    return limiters.size();
  }
}
