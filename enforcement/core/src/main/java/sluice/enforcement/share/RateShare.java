package sluice.enforcement.share;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.schedule.Scheduler;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.Rate;

/**
 * This JVM's share of a rate that a fleet divides. Each allowance is a rate limiter.
 *
 * <p>A limiter that is not in debt always passes one message. In a large fleet, all members doing
 * that at once would far exceed the rate, and they would stay in step. So there an idle limiter is
 * kept in debt, by a part of one message that differs for each member.
 */
public final class RateShare extends BudgetShare {
  /** At lower rates, paying that debt would delay a lone message noticeably. */
  private static final double LEAST_STAGGERED_RATE = 10;

  private final Scheduler scheduler;
  private final LongSupplier clock;

  /** In messages; 0 in a small fleet. */
  private final double idleDebt;

  private final Map<String, RateLimiter> limiters = new ConcurrentHashMap<>();

  public RateShare(
      FleetBudget budget, String node, Scheduler scheduler, LongSupplier clock, Runnable signal) {
    super(budget, node, signal);
    this.scheduler = scheduler;
    this.clock = clock;
    Rate whole = requireNonNull(budget.rate);
    int members = budget.members.size();
    // With fewer members, one message from each keeps a second within 1.5 times the rate.
    boolean staggers =
        whole.unit == Rate.Unit.MESSAGES
            && whole.perSecond >= LEAST_STAGGERED_RATE
            && members > whole.perSecond / 2;
    idleDebt =
        staggers ? (double) new ArrayList<>(budget.members.keySet()).indexOf(node) / members : 0;
  }

  /** The key's limiter, which is made at the key's present share if there is none. */
  public synchronized RateLimiter limiterOf(String key, boolean outermost, long nowNanos) {
    RateLimiter known = limiters.get(key);
    if (known != null) {
      return known;
    }
    Rate whole = requireNonNull(budget.rate);
    Rate share = new Rate(whole.unit, perSecond(key), whole.burstNanos);
    RateLimiter made = new RateLimiter(share, outermost, () -> noteWait(key), nowNanos);
    made.startMetering();
    limiters.put(key, made);
    idle(key);
    return made;
  }

  /** Forgets a limiter that is being retired. */
  public void forget(String key) {
    limiters.remove(key);
  }

  @Override
  public Set<String> keys() {
    return limiters.keySet();
  }

  @Override
  public boolean isWaiting(String key) {
    RateLimiter limiter = limiters.get(key);
    return limiter != null && limiter.isContended();
  }

  @Override
  public long inFlight(String key) {
    return 0;
  }

  @Override
  public double takeUse(String key) {
    RateLimiter limiter = limiters.get(key);
    return limiter == null ? 0 : limiter.takeCharged() / budget.amountOf(1);
  }

  @Override
  public void idle(String key) {
    RateLimiter limiter = limiters.get(key);
    // At a higher rate the debt would be paid before the next call.
    if (limiter != null && limiter.perSecond() < 1) {
      limiter.owe(idleDebt, clock.getAsLong());
    }
  }

  @Override
  protected synchronized void resized(String key) {
    RateLimiter limiter = limiters.get(key);
    if (limiter != null) {
      scheduler.pace(limiter, perSecond(key));
    }
  }

  private double perSecond(String key) {
    return budget.amountOf((double) Math.max(1, shareOf(key)));
  }
}
