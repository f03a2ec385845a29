package sluice.enforcement.permit;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Counts running listener calls against concurrency limits that are only observed. */
public final class ObservedCallCounter {
  private static final int FIRST_SWEEP_AT = 64;

  /** A call in progress. */
  public interface Place {
    /** Whether it has ended without saying so, as when a thread polls and never comes back. */
    boolean isAbandoned(long nowNanos);
  }

  private final Map<String, Set<Place>> running = new HashMap<>();
  private int sweepAt = FIRST_SWEEP_AT;

  /** Counts a call that begins, and returns whether it is over any of its limits. */
  public synchronized boolean enter(
      List<ConcurrencyLimit> concurrencyLimits, Place call, long nowNanos) {
    if (running.size() >= sweepAt) {
      running.values().forEach(places -> places.removeIf(place -> place.isAbandoned(nowNanos)));
      running.values().removeIf(Set::isEmpty);
      sweepAt = FIRST_SWEEP_AT + 2 * running.size();
    }
    boolean over = false;
    for (ConcurrencyLimit concurrencyLimit : concurrencyLimits) {
      Set<Place> places = running.computeIfAbsent(concurrencyLimit.key, key -> new HashSet<>());
      if (places.size() >= concurrencyLimit.calls) {
        places.removeIf(place -> place.isAbandoned(nowNanos));
      }
      over |= places.size() >= concurrencyLimit.calls;
      places.add(call);
    }
    return over;
  }

  public synchronized void leave(List<ConcurrencyLimit> concurrencyLimits, Place call) {
    for (ConcurrencyLimit concurrencyLimit : concurrencyLimits) {
      Set<Place> places = running.get(concurrencyLimit.key);
      if (places != null && places.remove(call) && places.isEmpty()) {
        running.remove(concurrencyLimit.key);
      }
    }
  }
}
