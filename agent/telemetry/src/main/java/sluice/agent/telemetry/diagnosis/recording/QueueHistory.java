package sluice.agent.telemetry.diagnosis.recording;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.inspect.InspectedConsumer;
import sluice.spi.inspect.InspectedQueue;
import sluice.spi.message.Address;

/** What inspections have shown of one queue or subscription, since it was last empty. */
public final class QueueHistory {
  public final Address address;
  public final boolean isDurableSubscription;

  /** Samples of its backlog; null until it has had one. */
  @Nullable KeyCounts oldest;

  @Nullable KeyCounts newest;

  private final long firstNanos;
  private final long firstAcknowledged;
  private long firstMessages = -1;
  private long latestNanos;
  private long acknowledged;
  private long waiting;
  private boolean isExclusive;
  private Map<String, ConsumerHistory> consumers = Collections.emptyMap();

  QueueHistory(InspectedQueue queue, long nowNanos) {
    address = queue.address();
    isDurableSubscription = queue.isDurableSubscription();
    firstNanos = nowNanos;
    firstAcknowledged = queue.acknowledged();
  }

  void add(InspectedQueue queue, SendQueues sockets, long nowNanos) {
    latestNanos = nowNanos;
    acknowledged = queue.acknowledged() - firstAcknowledged;
    waiting = queue.waiting();
    isExclusive = queue.isExclusive();
    Map<String, ConsumerHistory> present = new LinkedHashMap<>();
    for (InspectedConsumer consumer : queue.consumers()) {
      ConsumerHistory history = consumers.get(consumer.id);
      history = history != null ? history : new ConsumerHistory(consumer, nowNanos);
      history.add(
          consumer, sockets.hasUnsentBytes(consumer.client.remote, consumer.remotePort), nowNanos);
      present.put(consumer.id, history);
    }
    consumers = present;
    firstMessages = firstMessages < 0 ? messages() : firstMessages;
  }

  /** The queue's own name, or for a subscription without one its topic's. */
  public String name() {
    return Recording.queueNameOf(address);
  }

  /** Those that it had at the latest inspection. */
  public Collection<ConsumerHistory> consumers() {
    return consumers.values();
  }

  public boolean isExclusive() {
    return isExclusive;
  }

  /** The messages that are not dispatched yet. */
  public long waiting() {
    return waiting;
  }

  /** The messages that wait or are unacknowledged. */
  public long messages() {
    return waiting + consumers().stream().mapToLong(ConsumerHistory::unacknowledged).sum();
  }

  /** By how many those have grown. */
  public long growth() {
    return messages() - firstMessages;
  }

  public double seconds() {
    return (latestNanos - firstNanos) / 1e9;
  }

  /** Acknowledgements a second. */
  public double rate() {
    return acknowledged <= 0 ? 0 : acknowledged / seconds();
  }

  /** How long a message that arrives now will take; 0 if nothing is acknowledged. */
  public double waitSeconds() {
    long done =
        consumers().stream()
            .filter(ConsumerHistory::mayBeFillingBatch)
            .mapToLong(ConsumerHistory::unacknowledged)
            .sum();
    return rate() == 0 ? 0 : (messages() - done) / rate();
  }

  /** How long a consumer takes for one message, if all those with messages are busy. */
  public double workSeconds() {
    return Math.max(1, consumers().stream().filter(each -> each.idleShare() < 0.5).count())
        / rate();
  }
}
