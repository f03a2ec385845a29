package sluice.agent.simulator.broker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.PolicyDropController;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.Rank;

/** A simulated message in one queue or subscription, as the gates and the drop scans see it. */
final class SimulatedQueueEntry implements OutboundMessage, WaitingMessage {
  final SimulatedMessage message;
  Rank rank;
  QueueScheduler.@Nullable Entry<SimulatedQueueEntry> scheduled;

  /** The unacknowledged messages of the consumer that this one is being offered to. */
  int inFlight;

  private final SimulatedQueue queue;
  private final long stamp;
  private final long arrivedNanos;

  SimulatedQueueEntry(SimulatedQueue queue, SimulatedMessage message, long stamp, Rank rank) {
    this.queue = queue;
    this.message = message;
    this.stamp = stamp;
    this.rank = rank;
    this.arrivedNanos = queue.agent.clock.nowNanos();
  }

  @Override
  public QueueScheduler.@Nullable Entry<?> scheduled() {
    return scheduled;
  }

  @Override
  public Address address() {
    return queue.address;
  }

  @Override
  public long stamp() {
    return stamp;
  }

  @Override
  public long storedAgeNanos() {
    return 0;
  }

  @Override
  public long waitedMicros() {
    return NANOSECONDS.toMicros(queue.agent.clock.nowNanos() - arrivedNanos);
  }

  @Override
  public int backlog() {
    return queue.size();
  }

  @Override
  public PolicyDropController dropController() {
    return queue.dropController;
  }

  @Override
  public int inFlight(boolean auto) {
    return inFlight;
  }

  @Override
  public int unacknowledged() {
    return inFlight;
  }

  @Override
  public boolean isPinned() {
    return field("JMSXGroupID") != null;
  }

  @Override
  public String producerKey() {
    return producer().key;
  }

  @Override
  public Object standing() {
    return rank.standing();
  }

  @Override
  public @Nullable Object field(String name) {
    return message.field(name);
  }

  @Override
  public long bodyBytes() {
    return message.bodyBytes();
  }

  @Override
  public long wireBytes() {
    return message.wireBytes();
  }

  @Override
  public int priority() {
    return message.priority();
  }

  @Override
  public boolean persistent() {
    return message.persistent();
  }

  @Override
  public Client producer() {
    return message.producer();
  }
}
