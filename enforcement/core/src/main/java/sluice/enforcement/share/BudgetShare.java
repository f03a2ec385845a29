package sluice.enforcement.share;

import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import sluice.policy.model.FleetBudget;

/**
 * This JVM's share of a budget that a fleet divides. Each allowance of the budget has a key, and
 * has the safe share unless a grant says otherwise. Gates enforce it on any thread, and the fleet's
 * thread makes the other calls.
 */
public abstract class BudgetShare {
  /** The key of a budget that has only one allowance. */
  public static final String ONLY_KEY = "all";

  /** Bounds the memory of {@link #waited}. A key that finds no room is noted at its next wait. */
  private static final int MOST_WAITED = 1024;

  /** In parts of the budget, as all shares are. */
  public final long safe;

  protected final FleetBudget budget;
  private final Runnable signal;

  /** In the order of their waits. Its monitor guards it, and is innermost. */
  private final Set<String> waited = new LinkedHashSet<>();

  private volatile Map<String, Long> granted = Collections.emptyMap();

  /**
   * Starts with the safe share.
   *
   * @param signal wakes the fleet's thread; must not block
   */
  protected BudgetShare(FleetBudget budget, String node, Runnable signal) {
    this.budget = budget;
    this.safe = budget.safeShare(node);
    this.signal = signal;
  }

  public final long shareOf(String key) {
    return granted.getOrDefault(key, safe);
  }

  /** The keys whose share is not the safe one. */
  public final Map<String, Long> granted() {
    return granted;
  }

  /** Replaces all shares. What waits keeps its place. */
  public final void grant(Map<String, Long> shares) {
    Map<String, Long> before = granted;
    granted = Collections.unmodifiableMap(shares);
    Set<String> keys = new HashSet<>(before.keySet());
    keys.addAll(shares.keySet());
    for (String key : keys) {
      if (shareOf(key) != before.getOrDefault(key, safe)) {
        resized(key);
      }
    }
  }

  /** Whether {@link #takeWaited} has any keys to offer. */
  public final boolean hasWaited() {
    synchronized (waited) {
      return !waited.isEmpty();
    }
  }

  /**
   * Offers each key at which something has had to wait, and forgets those that are accepted.
   *
   * @param accepts must take no lock
   */
  public final void takeWaited(Predicate<String> accepts) {
    synchronized (waited) {
      waited.removeIf(accepts);
    }
  }

  /** The keys that are in use. */
  public abstract Set<String> keys();

  /** Whether something waits for that allowance now. */
  public abstract boolean isWaiting(String key);

  /** The messages in flight now; 0 for a rate. */
  public abstract long inFlight(String key);

  /**
   * What was used since the last call: the most messages in flight at once, or for a rate the parts
   * that would have carried the traffic in one second.
   */
  public abstract double takeUse(String key);

  /** Called once a period for a key at which nothing waits. */
  public void idle(String key) {}

  protected abstract void resized(String key);

  protected final void noteWait(String key) {
    boolean isFirst;
    synchronized (waited) {
      isFirst = waited.size() < MOST_WAITED && waited.add(key) && waited.size() == 1;
    }
    if (isFirst) {
      signal.run();
    }
  }
}
