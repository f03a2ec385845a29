package sluice.enforcement.workqueue;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Describes what waits in one fair or scheduled queue at one moment. */
public final class QueueReport {
  /** The most sub-queues that are described. */
  public static final int MOST_KEYS = 10;

  static final String ITS_TURN = "its turn";

  /** The sub-queues with the most messages that have a key, largest first. */
  public final List<Key> busiest;

  final long nanos;
  private @Nullable String reason;
  private long heldNanos;

  /** Makes the reports of one queue, without any lock of its provider's. */
  public interface Source {
    QueueReport report();
  }

  /** One sub-queue or tenant. */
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

    Key(String name, int importance, int messages, long waitedNanos, double share, String reason) {
      this.name = name;
      this.importance = importance;
      this.messages = messages;
      this.waitedNanos = waitedNanos;
      this.share = share;
      this.reason = reason;
    }
  }

  /** For a queue that holds nothing back. */
  QueueReport(List<Key> busiest, long nowNanos) {
    this.busiest = busiest;
    nanos = nowNanos;
  }

  /** Called under the scheduler's lock. */
  QueueReport(
      Collection<SubQueue> subQueues,
      Collection<ScheduledMessage> delayed,
      Collection<CircuitBreaker> breakers,
      double allDeliveries,
      long nowNanos) {
    this(
        largest(subQueues, each -> each.size, each -> !each.rules.key().isEmpty()).stream()
            .map(each -> keyOf(each, allDeliveries, nowNanos))
            .collect(Collectors.toList()),
        nowNanos);
    for (SubQueue subQueue : subQueues) {
      if (subQueue.parkedAt != null && isOldest(subQueue.listed.first())) {
        reason = subQueue.parkedAt.reason();
      }
    }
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

  /** The largest of those that have a name, largest first. Few are asked for their name. */
  static <T> List<T> largest(Collection<T> all, ToIntFunction<T> size, Predicate<T> hasName) {
    Comparator<T> bySize = Comparator.comparingInt(size);
    PriorityQueue<T> largest = new PriorityQueue<>(bySize);
    for (T each : all) {
      if ((largest.size() < MOST_KEYS || bySize.compare(each, largest.element()) > 0)
          && hasName.test(each)) {
        largest.add(each);
      }
      if (largest.size() > MOST_KEYS) {
        largest.remove();
      }
    }
    return largest.stream().sorted(bySize.reversed()).collect(Collectors.toList());
  }

  static double shareOf(double own, double all) {
    return all == 0 ? 0 : Math.min(1, own / all);
  }

  private static Key keyOf(SubQueue subQueue, double allDeliveries, long nowNanos) {
    return new Key(
        subQueue.rules.key(),
        subQueue.rules.importance,
        subQueue.size,
        subQueue.listed.isEmpty() ? 0 : nowNanos - subQueue.listed.first().arrivalNanos,
        shareOf(subQueue.deliveries.at(nowNanos), allDeliveries),
        subQueue.parkedAt != null
            ? subQueue.parkedAt.reason()
            : subQueue.listed.isEmpty()
                ? "a retry, a quiet period, or an earlier message of its key"
                : ITS_TURN);
  }

  /** Notes a held message, and returns whether it is the oldest so far. */
  private boolean isOldest(ScheduledMessage held) {
    boolean isOldest = reason == null || nanos - held.arrivalNanos > heldNanos;
    heldNanos = isOldest ? nanos - held.arrivalNanos : heldNanos;
    return isOldest;
  }
}
