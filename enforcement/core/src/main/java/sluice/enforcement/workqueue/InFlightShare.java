package sluice.enforcement.workqueue;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import sluice.enforcement.share.BudgetShare;
import sluice.policy.model.FleetBudget;

/** This broker's share of a {@code limit.in-flight} that a fleet divides. */
public final class InFlightShare extends BudgetShare {
  private final InFlightLimiter limiter;

  /** The most in flight since the last reading, for the keys that the fleet reads. */
  private final Map<String, Integer> peaks = new ConcurrentHashMap<>();

  public InFlightShare(FleetBudget budget, String node, InFlightLimiter limiter, Runnable signal) {
    super(budget, node, signal);
    this.limiter = limiter;
    limiter.shareBy(this);
  }

  @Override
  public Set<String> keys() {
    return limiter.keys();
  }

  @Override
  public boolean isWaiting(String key) {
    return limiter.isWaiting(key);
  }

  @Override
  public long inFlight(String key) {
    return limiter.messages(key);
  }

  @Override
  public double takeUse(String key) {
    Integer peak = peaks.remove(key);
    return (double) Math.max(peak == null ? 0 : peak, inFlight(key));
  }

  @Override
  protected void resized(String key) {
    if (!granted().containsKey(key)) {
      peaks.remove(key);
    }
    limiter.wakeIfRoom(key);
  }

  void refused(String key) {
    noteWait(key);
  }

  void took(String key, int messages) {
    if (!budget.hasManyKeys() || granted().containsKey(key)) {
      peaks.merge(key, messages, Math::max);
    }
  }
}
