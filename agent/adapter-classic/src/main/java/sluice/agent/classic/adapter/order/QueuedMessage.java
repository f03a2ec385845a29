package sluice.agent.classic.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.RecentProducers;
import sluice.agent.classic.adapter.WireSize;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** A waiting message and its position, as a drop scan sees them. Valid for one scan only. */
public final class QueuedMessage extends MessageFields implements WaitingMessage {
  public final MessageReference node;

  /** Null for one that a queue has paged in. */
  final @Nullable SortedEntry entry;

  private final Address address;
  private final Object standing;
  private final boolean fixed;

  /**
   * Creates the view. With {@code fixed} the message must keep its place, as one does that has been
   * with a consumer.
   */
  QueuedMessage(
      MessageReference node,
      @Nullable SortedEntry entry,
      Address address,
      Object standing,
      boolean fixed) {
    this.node = node;
    this.entry = entry;
    this.address = address;
    this.standing = standing;
    this.fixed = fixed;
    lookAt(node.getMessage());
  }

  @Override
  public Address address() {
    return address;
  }

  @Override
  public long stamp() {
    return stampOf(message());
  }

  @Override
  public long wireBytes() {
    return WireSize.OPENWIRE.of(message());
  }

  @Override
  public boolean isPinned() {
    return fixed || node.getGroupID() != null || node.getRedeliveryCounter() > 0;
  }

  @Override
  public @Nullable String producerKey() {
    return producerKeyOf(message());
  }

  /**
   * A key for the message's producer. After a restart, or behind a bridge, only the producer's
   * connection is known.
   */
  public static @Nullable String producerKeyOf(Message message) {
    ProducerId first = message.getMessageId().getProducerId();
    Client client = RecentProducers.of(first);
    return client != Client.UNKNOWN ? client.key : first == null ? null : first.getConnectionId();
  }

  @Override
  public Object standing() {
    return standing;
  }

  @Override
  public long storedAgeNanos() {
    return MILLISECONDS.toNanos(ageMillis());
  }
}
