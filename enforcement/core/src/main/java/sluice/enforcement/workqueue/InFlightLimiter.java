package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetBudget;

/**
 * Enforces one {@code limit.in-flight}: it counts the unsettled messages of each allowance, over
 * all queues and consumers. An allowance takes memory only while it has some, or something waits
 * for it. Only a {@link BatchWait}'s lock is taken after its own.
 */
public final class InFlightLimiter {
  /** How long a message stays on offer that only a stalled consumer may take. */
  static final long OFFER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Map<String, Allowance> allowances = new HashMap<>();
  private volatile int most;

  /** Null unless a fleet divides the limit. */
  private volatile @Nullable InFlightShare share;

  /** Call before its first use, and again when a reload has given it another share. */
  void shareBy(InFlightShare next) {
    share = next;
  }

  /** Sets the limit. A reload keeps the counts. */
  public void limitTo(int messages) {
    most = messages;
  }

  /**
   * Whether there is room for another message. If not, the action runs once when one is settled.
   */
  synchronized boolean hasRoom(String sharer, Runnable wake) {
    String key = keyOf(sharer);
    Allowance allowance = allowances.get(key);
    if ((allowance == null ? 0 : allowance.messages) < mostOf(key)) {
      return true;
    }
    allowances.computeIfAbsent(key, unused -> new Allowance()).wakes.add(wake);
    InFlightShare shared = share;
    if (shared != null) {
      shared.refused(key);
    }
    return false;
  }

  synchronized void stopWaiting(String sharer, Runnable wake) {
    String key = keyOf(sharer);
    Allowance allowance = allowances.get(key);
    if (allowance != null) {
      allowance.wakes.remove(wake);
      forgetIfUnused(key, allowance);
    }
  }

  /** Whether the consumer may exceed the allowance now; see {@link BatchWait}. */
  synchronized boolean mayExceed(String sharer, BatchWait consumer, long nowNanos) {
    Allowance allowance = allowances.get(keyOf(sharer));
    return allowance != null
        && allowance.holders.containsKey(consumer)
        && consumer.nanosUntilStalled(nowNanos) == 0;
  }

  /** The time until some consumer may exceed the allowance. */
  synchronized long nanosUntilAHolderStalls(String sharer, long nowNanos) {
    Allowance allowance = allowances.get(keyOf(sharer));
    long soonest = allowance == null ? 0 : Long.MAX_VALUE;
    if (allowance != null) {
      for (BatchWait holder : allowance.holders.keySet()) {
        soonest = Math.min(soonest, holder.nanosUntilStalled(nowNanos));
      }
    }
    return soonest;
  }

  /**
   * Counts a message, whether or not there is room.
   *
   * @return whether there was
   */
  synchronized boolean take(String sharer, BatchWait consumer) {
    String key = keyOf(sharer);
    Allowance allowance = allowances.computeIfAbsent(key, unused -> new Allowance());
    allowance.holders.merge(consumer, 1, Integer::sum);
    allowance.messages++;
    InFlightShare shared = share;
    if (shared != null) {
      shared.took(key, allowance.messages);
    }
    return allowance.messages <= mostOf(key);
  }

  /** Whether the consumer holds a place besides the one that it has just taken. */
  synchronized boolean holdsSeveral(String sharer, BatchWait consumer) {
    Allowance allowance = allowances.get(keyOf(sharer));
    return allowance != null && allowance.holders.getOrDefault(consumer, 0) > 1;
  }

  void release(String sharer, BatchWait consumer) {
    String key = keyOf(sharer);
    List<Runnable> wakes;
    synchronized (this) {
      Allowance allowance = Objects.requireNonNull(allowances.get(key));
      allowance.holders.computeIfPresent(consumer, (same, count) -> count == 1 ? null : count - 1);
      allowance.messages--;
      wakes = takeWakesIfRoom(key);
    }
    wakes.forEach(Runnable::run);
  }

  /** Wakes what waits for the key, if its share has grown enough. */
  void wakeIfRoom(String key) {
    takeWakesIfRoom(key).forEach(Runnable::run);
  }

  synchronized Set<String> keys() {
    return new HashSet<>(allowances.keySet());
  }

  synchronized boolean isWaiting(String key) {
    Allowance allowance = allowances.get(key);
    return allowance != null && !allowance.wakes.isEmpty();
  }

  synchronized int messages(String key) {
    Allowance allowance = allowances.get(key);
    return allowance == null ? 0 : allowance.messages;
  }

  private synchronized List<Runnable> takeWakesIfRoom(String key) {
    Allowance allowance = allowances.get(key);
    if (allowance == null) {
      return Collections.emptyList();
    }
    List<Runnable> wakes = Collections.emptyList();
    if (!allowance.wakes.isEmpty() && allowance.messages < mostOf(key)) {
      wakes = new ArrayList<>(allowance.wakes);
      allowance.wakes.clear();
    }
    forgetIfUnused(key, allowance);
    return wakes;
  }

  private void forgetIfUnused(String key, Allowance allowance) {
    if (allowance.messages == 0 && allowance.wakes.isEmpty()) {
      allowances.remove(key);
    }
  }

  private String keyOf(String sharer) {
    return share == null ? sharer : FleetBudget.hash(sharer);
  }

  private long mostOf(String key) {
    InFlightShare shared = share;
    return shared == null ? most : shared.shareOf(key);
  }

  private static final class Allowance {
    final Map<BatchWait, Integer> holders = new HashMap<>(2);
    final Set<Runnable> wakes = new LinkedHashSet<>(2);
    int messages;
  }
}
