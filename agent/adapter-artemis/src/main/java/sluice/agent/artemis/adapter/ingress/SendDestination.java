package sluice.agent.artemis.adapter.ingress;

import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.impl.AddressInfo;
import org.apache.activemq.artemis.utils.CompositeAddress;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.WildcardSyntax;
import sluice.spi.message.Address;

/**
 * The address that a producer sends to, as policies see it, with a gauge of its memory. Immutable.
 */
final class SendDestination {
  final SimpleString name;
  final Address address;

  /** Whether it carries the broker's own traffic. */
  final boolean control;

  final AddressMemory memory;
  private final @Nullable RoutingType routing;

  SendDestination(ActiveMQServer server, SimpleString name, @Nullable RoutingType type)
      throws Exception {
    SimpleString bare = CompositeAddress.extractAddressName(name);
    AddressInfo info = server.getAddressInfo(bare);
    RoutingType known =
        type != null || info == null || info.getRoutingTypes().size() != 1
            ? type
            : info.getRoutingType();
    Address plain =
        Address.of(
                known == null
                    ? Address.Kind.EITHER
                    : known == RoutingType.ANYCAST ? Address.Kind.QUEUE : Address.Kind.TOPIC,
                bare.toString())
            .in(WildcardSyntax.of(server));
    String queue = CompositeAddress.extractQueueName(name.toString());
    plain = queue.equals(plain.name) ? plain : plain.through(queue);
    this.name = name;
    routing = type;
    address = AddressResolver.isTemporary(info) ? plain.asTemporary() : plain;
    control =
        AddressResolver.isControl(
            bare, server.getConfiguration().getManagementNotificationAddress());
    memory =
        info == null
            ? AddressMemory.AMPLE
            : new AddressMemory(
                server.getPagingManager(), server.getPagingManager().getPageStore(bare));
  }

  boolean isCurrentFor(@Nullable RoutingType type) {
    return type == routing && !memory.isStale();
  }
}
