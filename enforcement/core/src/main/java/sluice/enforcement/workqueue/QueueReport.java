package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Describes what waits in one scheduled queue at one moment. */
public final class QueueReport {
  /** The most sub-queues that are described. */
  public static final int MOST_KEYS = 10;

  private static final Comparator<SubQueue> BY_SIZE = Comparator.comparingInt(each -> each.size);

  /** The sub-queues with the most messages that have a key, largest first. */
  public final List<Key> busiest = new ArrayList<>();

  final long nanos;
  private @Nullable String reason;
  private long heldNanos;

  /** One sub-queue. */
  public static final class Key {
    /** Its tenant and the property values of its limits. */
    public final String name;

    public final int importance;
    public final int messages;

    /** How long its first message has waited. */
    public final long waitedNanos;

    /** Its part of the queue's recent deliveries, from 0 to 1. */
    public final double share;

    /** What it waits for, in words. */
    public final String reason;

    private Key(SubQueue subQueue, double allDeliveries, long nowNanos) {
      name = subQueue.rules.key();
      importance = subQueue.rules.importance;
      messages = subQueue.size;
      waitedNanos = subQueue.listed.isEmpty() ? 0 : nowNanos - subQueue.listed.first().arrivalNanos;
      share =
          allDeliveries == 0 ? 0 : Math.min(1, subQueue.deliveries.at(nowNanos) / allDeliveries);
      reason =
          subQueue.parkedAt != null
              ? subQueue.parkedAt.reason()
              : subQueue.listed.isEmpty()
                  ? "a retry, a quiet period, or an earlier message of its key"
                  : "its turn";
    }
  }

  /** Called under the scheduler's lock. */
  QueueReport(
      Collection<SubQueue> subQueues,
      Collection<ScheduledMessage> delayed,
      Collection<CircuitBreaker> breakers,
      double allDeliveries,
      long nowNanos) {
    nanos = nowNanos;
    PriorityQueue<SubQueue> largest = new PriorityQueue<>(BY_SIZE);
    for (SubQueue subQueue : subQueues) {
      if (subQueue.parkedAt != null && isOldest(subQueue.listed.first())) {
        reason = subQueue.parkedAt.reason();
      }
      if ((largest.size() < MOST_KEYS || subQueue.size > largest.element().size)
          && !subQueue.rules.key().isEmpty()) {
        largest.add(subQueue);
      }
      if (largest.size() > MOST_KEYS) {
        largest.remove();
      }
    }
    largest.stream()
        .sorted(BY_SIZE.reversed())
        .forEach(subQueue -> busiest.add(new Key(subQueue, allDeliveries, nowNanos)));
    for (ScheduledMessage message : delayed) {
      if (isOldest(message)) {
        reason =
            message.hasFailed
                ? "its next try, after a failed delivery"
                : "a quiet period with no newer message of its key";
      }
    }
    for (CircuitBreaker breaker : breakers) {
      for (ScheduledMessage message : breaker.setAside) {
        reason = isOldest(message) ? breaker.reason() : reason;
      }
    }
  }

  /** What the oldest message that is kept from consumers waits for; null if none is. */
  public @Nullable String reason() {
    return reason;
  }

  /** How long that message has waited. */
  public long heldNanos() {
    return heldNanos;
  }

  /** Notes a held message, and returns whether it is the oldest so far. */
  private boolean isOldest(ScheduledMessage held) {
    boolean isOldest = reason == null || nanos - held.arrivalNanos > heldNanos;
    heldNanos = isOldest ? nanos - held.arrivalNanos : heldNanos;
    return isOldest;
  }
}
