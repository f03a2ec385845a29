package sluice.agent.artemis.adapter.shape;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.WildcardSyntax;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;
import sluice.spi.shape.RemovalRules;
import sluice.spi.shape.ShapingRule;

/**
 * Removes the content that a policy forbids from messages that no gate has shaped, for one
 * consumer, browser or bridge. See {@link ContentRemoval}.
 */
public final class UnshapedMessageFilter {
  private static final SideTable<Consumer, UnshapedMessageFilter> ALL = new SideTable<>();

  private final RemovalRules rules;
  private final AddressResolver addresses;
  private final MessageAges ages;
  private final WireSize wire;
  private final boolean isBridge;
  private final MessageFields fields = new MessageFields();

  /** A cluster's messages are on their way to other consumers, whose own broker shapes them. */
  private final boolean forwardsToCluster;

  private UnshapedMessageFilter(
      Client client, Queue queue, ActiveMQServer server, WireSize wire, boolean isBridge) {
    this.rules = RUNTIME.contentRemoval().rulesFor(client, Operation.SUBSCRIBE);
    this.addresses = new AddressResolver(queue, server);
    this.ages = MessageAges.of(server.getStorageManager());
    this.wire = wire;
    this.isBridge = isBridge;
    this.forwardsToCluster = queue.isInternalQueue();
  }

  /**
   * What to send in the message's place; null if the original may go. Waits for the shapers.
   *
   * @param deliveries how often the message was delivered before
   */
  public static @Nullable ShapedMessage versionFor(
      Consumer consumer, Message message, int deliveries) {
    if (!RUNTIME.contentRemoval().isNeeded()) {
      return null;
    }
    try {
      UnshapedMessageFilter own = of(consumer);
      ShapingRule rule = own == null ? null : own.ruleFor(message, deliveries);
      return own == null || rule == null
          ? null
          : (ShapedMessage)
              RUNTIME
                  .contentRemoval()
                  .apply(rule, new OriginalMessage(message, own.ages, own.wire, own.isBridge));
    } catch (RuntimeException | Error fault) {
      LOG.fault("matching a message", fault);
      for (Address.Kind kind : Address.Kind.values()) {
        ShapingRule rule =
            RUNTIME
                .contentRemoval()
                .anyRuleAt(
                    Address.of(kind, String.valueOf(message.getAddress()))
                        .in(WildcardSyntax.latest()));
        if (rule != null) {
          return MessageShaper.empty(message, rule);
        }
      }
      return null;
    }
  }

  private static @Nullable UnshapedMessageFilter of(Consumer consumer) {
    UnshapedMessageFilter known = ALL.get(consumer);
    if (known != null) {
      return known;
    }
    if (consumer instanceof ServerConsumerImpl) {
      ServerConsumerImpl client = (ServerConsumerImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new UnshapedMessageFilter(
              ClientIdentities.of(BrokerInternals.sessionOf(client)),
              client.getQueue(),
              BrokerInternals.serverOf(client),
              WireSize.of(client.getConnectionProtocolName()),
              false));
    }
    if (consumer instanceof BridgeImpl) {
      BridgeImpl bridge = (BridgeImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new UnshapedMessageFilter(
              ClientIdentities.of(bridge),
              bridge.getQueue(),
              BrokerInternals.serverOf(bridge),
              WireSize.CORE,
              true));
    }
    return null;
  }

  private synchronized @Nullable ShapingRule ruleFor(Message message, int deliveries) {
    fields.lookAt(message, deliveries);
    try {
      return forwardsToCluster ? null : rules.ruleFor(addresses.of(message), fields);
    } finally {
      fields.lookAt(null, 0);
    }
  }
}
