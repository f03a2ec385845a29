package sluice.enforcement.permit;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts running listener calls against concurrency limits that are only observed. */
public final class ObservedCallCounter {
  private static final int FIRST_CLEANUP_AT = 64;

  /** A call in progress. */
  public interface RunningCall {
    /** Whether it has ended without saying so, as when a thread polls and never comes back. */
    boolean isAbandoned(long nowNanos);
  }

  private final Map<String, Set<RunningCall>> running = new HashMap<>();
  private int cleanupAt = FIRST_CLEANUP_AT;

  /** Counts a call that begins, and returns whether it is over any of its limits. */
  public synchronized boolean enter(
      List<ConcurrencyLimit> concurrencyLimits, RunningCall call, long nowNanos) {
    if (running.size() >= cleanupAt) {
      running.values().forEach(calls -> calls.removeIf(other -> other.isAbandoned(nowNanos)));
      running.values().removeIf(Set::isEmpty);
      cleanupAt = FIRST_CLEANUP_AT + 2 * running.size();
    }
    boolean over = false;
    for (ConcurrencyLimit concurrencyLimit : concurrencyLimits) {
      Set<RunningCall> calls =
          running.computeIfAbsent(concurrencyLimit.key, key -> new HashSet<>());
      if (calls.size() >= concurrencyLimit.calls) {
        calls.removeIf(other -> other.isAbandoned(nowNanos));
      }
      over |= calls.size() >= concurrencyLimit.calls;
      calls.add(call);
    }
    return over;
  }

  public synchronized void leave(List<ConcurrencyLimit> concurrencyLimits, RunningCall call) {
    for (ConcurrencyLimit concurrencyLimit : concurrencyLimits) {
      Set<RunningCall> calls = running.get(concurrencyLimit.key);
      if (calls != null && calls.remove(call) && calls.isEmpty()) {
        running.remove(concurrencyLimit.key);
      }
    }
  }
}
