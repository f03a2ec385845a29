package sluice.agent.qpid.adapter.ingress;

import java.util.Objects;
import org.apache.qpid.server.message.MessageDestination;
import org.apache.qpid.server.model.DestinationAddress;
import org.apache.qpid.server.model.Exchange;
import org.apache.qpid.server.model.NamedAddressSpace;
import org.apache.qpid.server.model.Queue;
import org.jspecify.annotations.Nullable;
import sluice.agent.qpid.adapter.Destinations;
import sluice.agent.qpid.adapter.MessageFields;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.message.Address;

/**
 * The message that a producer has just sent, as its gate sees it. One instance is reused for all
 * the messages of a link.
 */
final class PublishedMessage extends MessageFields implements InboundMessage {
  /** Null if each message names its own destination. */
  private final @Nullable String linkAddress;

  // These describe the destination that was looked up last.
  private @Nullable String sentTo;
  private @Nullable Address address;
  private boolean takesKeyFromMessage;

  PublishedMessage(@Nullable String linkAddress) {
    this.linkAddress = linkAddress;
  }

  /** Where the message was sent; null if that no longer exists. */
  @Nullable Address addressIn(NamedAddressSpace host) {
    String to = linkAddress != null ? linkAddress : message().getTo();
    if (address == null || !Objects.equals(to, sentTo)) {
      lookUp(host, to);
    }
    if (takesKeyFromMessage) {
      String key = Destinations.routingKeyOf(message());
      return key.isEmpty() ? address : Address.of(Address.Kind.TOPIC, key);
    }
    return address;
  }

  /** No memory is watched here, so transactions need no favour. */
  @Override
  public boolean continuesTransaction() {
    return false;
  }

  private void lookUp(NamedAddressSpace host, @Nullable String to) {
    DestinationAddress found = new DestinationAddress(host, to);
    MessageDestination destination = found.getMessageDestination();
    sentTo = to;
    takesKeyFromMessage = false;
    if (destination instanceof Queue) {
      address = Destinations.ofQueue((Queue<?>) destination);
    } else if (destination instanceof Exchange) {
      Exchange<?> exchange = (Exchange<?>) destination;
      address = Destinations.ofTopic(exchange, found.getRoutingKey());
      takesKeyFromMessage =
          Destinations.hasTopicPerKey(exchange) && found.getRoutingKey().isEmpty();
    } else {
      address = null;
    }
  }
}
