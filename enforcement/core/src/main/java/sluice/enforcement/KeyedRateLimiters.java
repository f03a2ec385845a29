package sluice.enforcement;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.enforcement.schedule.RateLimiter;
import sluice.policy.model.Rate;

/**
 * Enforces one rate of a limit, with a separate limiter for each client, user, destination or
 * property value.
 */
final class KeyedRateLimiters {
  /** Past this many keys with tokens spent, new keys share one limiter. */
  static final int MAX_SHARERS = 100_000;

  private static final int MAX_KEY_LENGTH = 256;
  private static final int MIN_CLEANUP_SIZE = 1024;

  private final Rate rate;
  private final RateLimiter overflow;
  private final ConcurrentHashMap<String, RateLimiter> limiters = new ConcurrentHashMap<>();
  private final AtomicInteger newKeysUntilCleanup = new AtomicInteger(MIN_CLEANUP_SIZE);

  KeyedRateLimiters(Rate rate, long nowNanos) {
    this.rate = rate;
    this.overflow = new RateLimiter(rate, false, nowNanos);
  }

  RateLimiter of(String sharer, long nowNanos) {
    String key =
        sharer.length() <= MAX_KEY_LENGTH
            ? sharer
            : sharer.substring(0, MAX_KEY_LENGTH) + sharer.hashCode();
    RateLimiter known = limiters.get(key);
    if (known != null) {
      return known;
    }
    if (newKeysUntilCleanup.decrementAndGet() == 0) {
      limiters.values().removeIf(limiter -> limiter.retireIfIdle(nowNanos));
      newKeysUntilCleanup.set(Math.max(MIN_CLEANUP_SIZE, limiters.size() / 2));
    }
    return limiters.size() >= MAX_SHARERS
        ? overflow
        : limiters.computeIfAbsent(key, k -> new RateLimiter(rate, false, nowNanos));
  }

  int size() {
    return limiters.size();
  }
}
