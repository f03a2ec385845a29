package sluice.enforcement.schedule;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.PolicySnapshot;

/**
 * The rate limiters that a message must pass, innermost first, with the client, importance and
 * guarantee by which it is scheduled there.
 */
public final class LimiterChain {
  public final PolicySnapshot snapshot;
  public final String client;
  public final int importance;
  final RateLimiter[] limiters;
  final @Nullable TokenBucket guarantee;

  public LimiterChain(
      PolicySnapshot snapshot,
      String client,
      int importance,
      List<RateLimiter> limiters,
      @Nullable TokenBucket guarantee) {
    this.snapshot = snapshot;
    this.client = client;
    this.importance = importance;
    this.limiters = limiters.toArray(new RateLimiter[0]);
    this.guarantee = guarantee;
  }

  /** The same chain without the limiters that count messages. */
  public LimiterChain forBytesOnly() {
    List<RateLimiter> counted = new ArrayList<>(Arrays.asList(limiters));
    return counted.removeIf(limiter -> limiter.cost(0, 1) > 0)
        ? new LimiterChain(snapshot, client, importance, counted, guarantee)
        : this;
  }

  /** The same chain without the limiters that the other has too. */
  public LimiterChain without(LimiterChain other) {
    return filtered(other, false);
  }

  /** The same chain with only the limiters that the other has too. */
  public LimiterChain within(LimiterChain other) {
    return filtered(other, true);
  }

  public int length() {
    return limiters.length;
  }

  private LimiterChain filtered(LimiterChain other, boolean shared) {
    List<RateLimiter> kept = new ArrayList<>(Arrays.asList(limiters));
    return kept.removeIf(limiter -> (other.indexOf(limiter) >= 0) != shared)
        ? new LimiterChain(snapshot, client, importance, kept, guarantee)
        : this;
  }

  public Stream<RateLimiter> byteLimiters() {
    return Arrays.stream(limiters).filter(limiter -> limiter.cost(0, 1) == 0);
  }

  public boolean isFree() {
    return limiters.length == 0;
  }

  public boolean countsBytes() {
    for (RateLimiter limiter : limiters) {
      if (limiter.cost(0, 1) == 0) {
        return true;
      }
    }
    return false;
  }

  public boolean isStale() {
    for (RateLimiter limiter : limiters) {
      if (limiter.isRetired()) {
        return true;
      }
    }
    return false;
  }

  /** Charges one message if no limiter is in debt or has others waiting. Takes no lock. */
  public boolean tryPass(long bytes, long nowNanos) {
    for (RateLimiter limiter : limiters) {
      if (!limiter.isClear(nowNanos)) {
        return false;
      }
    }
    charge(bytes, nowNanos);
    return true;
  }

  /**
   * As {@link #tryPass}, but does not check the limiters of the other chain, where the caller
   * already has a grant.
   */
  boolean tryPassFor(LimiterChain won, long bytes, long nowNanos) {
    for (RateLimiter limiter : limiters) {
      if (won.indexOf(limiter) < 0 && !limiter.isClear(nowNanos)) {
        return false;
      }
    }
    charge(bytes, nowNanos);
    return true;
  }

  /**
   * As {@link #tryPass}, but only if every limiter has so much to spare that an earlier reading of
   * the clock will do.
   */
  boolean tryPassAmply(long bytes, long earlierNanos) {
    for (RateLimiter limiter : limiters) {
      if (limiter.contended
          || !limiter.bucket.staysAlmostFull((double) limiter.cost(bytes, 1), earlierNanos)) {
        return false;
      }
    }
    for (RateLimiter limiter : limiters) {
      // So small a charge leaves no long debt, for which the limiter would note the importance.
      limiter.bucket.charge((double) limiter.cost(bytes, 1), earlierNanos);
    }
    return true;
  }

  /** Charges one message that goes whatever the state of the limiters. */
  public void charge(long bytes, long nowNanos) {
    for (RateLimiter limiter : limiters) {
      limiter.charge((double) limiter.cost(bytes, 1), importance, nowNanos);
    }
  }

  /** Undoes the charge for one message. */
  public void refund(long bytes) {
    for (RateLimiter limiter : limiters) {
      limiter.bucket.refund((double) limiter.cost(bytes, 1));
    }
  }

  int indexOf(@Nullable RateLimiter limiter) {
    return Arrays.asList(limiters).indexOf(limiter);
  }

  /** Whether a reservation on one is as good as one on the other. */
  boolean isSameAs(LimiterChain other) {
    return this == other
        || (importance == other.importance
            && guarantee == other.guarantee
            && Arrays.equals(limiters, other.limiters));
  }
}
