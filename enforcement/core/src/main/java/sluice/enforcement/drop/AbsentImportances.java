package sluice.enforcement.drop;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/**
 * The importances of which a queue is known to hold no message, for each {@code max-backlog} rule.
 * It saves searching a deep backlog for them again. A set of importances is a bit mask. Not
 * thread-safe.
 */
public final class AbsentImportances {
  /** A message is noted just before it joins the queue, so a search can miss a recent one. */
  private static final long SETTLING_NANOS = SECONDS.toNanos(1);

  private final Map<Policy, Integer> byRule = new HashMap<>(2);
  private final long[] arrivedNanos = new long[Importance.LEVELS];

  public AbsentImportances(long nowNanos) {
    Arrays.fill(arrivedNanos, nowNanos - SETTLING_NANOS);
  }

  public void arrived(Policy rule, int importance, long nowNanos) {
    arrivedNanos[importance] = nowNanos;
    if (contains(rule, importance)) {
      byRule.computeIfPresent(rule, (unused, absent) -> absent & ~(1 << importance));
    }
  }

  /** Records the importances that a search of the whole queue, begun at that time, did not find. */
  public void note(Policy rule, int importances, long begunNanos) {
    int settled = 0;
    for (int importance = 0; importance < Importance.LEVELS; importance++) {
      settled |= begunNanos - arrivedNanos[importance] >= SETTLING_NANOS ? 1 << importance : 0;
    }
    byRule.merge(rule, importances & settled, (one, other) -> one | other);
  }

  public boolean contains(Policy rule, int importance) {
    return (byRule.getOrDefault(rule, 0) & (1 << importance)) != 0;
  }

  public void clear() {
    byRule.clear();
  }
}
