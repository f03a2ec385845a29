package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Enforces one {@code limit.in-flight}: it counts the unsettled messages of each allowance, over
 * all queues and consumers. An allowance takes memory only while it has some. Only a {@link
 * BatchWait}'s lock is taken after its own.
 */
public final class InFlightLimiter {
  /** How long a message stays on offer that only a stalled consumer may take. */
  static final long OFFER_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Map<String, Allowance> allowances = new HashMap<>();
  private volatile int most;

  /** Sets the limit. A reload keeps the counts. */
  public void limitTo(int messages) {
    most = messages;
  }

  /**
   * Whether there is room for another message. If not, the action runs once when one is settled.
   */
  synchronized boolean hasRoom(String sharer, Runnable wake) {
    Allowance allowance = allowances.get(sharer);
    if (allowance == null || allowance.messages < most) {
      return true;
    }
    allowance.wakes.add(wake);
    return false;
  }

  synchronized void stopWaiting(String sharer, Runnable wake) {
    Allowance allowance = allowances.get(sharer);
    if (allowance != null) {
      allowance.wakes.remove(wake);
    }
  }

  /** Whether the consumer may exceed the allowance now; see {@link BatchWait}. */
  synchronized boolean mayExceed(String sharer, BatchWait consumer, long nowNanos) {
    Allowance allowance = allowances.get(sharer);
    return allowance != null
        && allowance.holders.containsKey(consumer)
        && consumer.nanosUntilStalled(nowNanos) == 0;
  }

  /** The time until some consumer may exceed the allowance. */
  synchronized long nanosUntilAHolderStalls(String sharer, long nowNanos) {
    Allowance allowance = allowances.get(sharer);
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
    Allowance allowance = allowances.computeIfAbsent(sharer, unused -> new Allowance());
    allowance.holders.merge(consumer, 1, Integer::sum);
    return allowance.messages++ < most;
  }

  /** Whether the consumer holds a place besides the one that it has just taken. */
  synchronized boolean holdsSeveral(String sharer, BatchWait consumer) {
    Allowance allowance = allowances.get(sharer);
    return allowance != null && allowance.holders.getOrDefault(consumer, 0) > 1;
  }

  void release(String sharer, BatchWait consumer) {
    List<Runnable> wakes;
    synchronized (this) {
      Allowance allowance = Objects.requireNonNull(allowances.get(sharer));
      allowance.holders.computeIfPresent(consumer, (same, count) -> count == 1 ? null : count - 1);
      if (--allowance.messages == 0) {
        allowances.remove(sharer);
      }
      if (allowance.wakes.isEmpty() || allowance.messages >= most) {
        return;
      }
      wakes = new ArrayList<>(allowance.wakes);
      allowance.wakes.clear();
    }
    wakes.forEach(Runnable::run);
  }

  private static final class Allowance {
    final Map<BatchWait, Integer> holders = new HashMap<>(2);
    final Set<Runnable> wakes = new LinkedHashSet<>(2);
    int messages;
  }
}
