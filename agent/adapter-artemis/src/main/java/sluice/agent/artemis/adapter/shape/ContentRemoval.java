package sluice.agent.artemis.adapter.shape;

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
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.agent.shape.RemovalRules;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Removes the content that a policy forbids from messages that no gate has shaped, for one
 * consumer, browser or bridge. See {@link RemovalRules}.
 */
public final class ContentRemoval {
  private static final SideTable<Consumer, ContentRemoval> ALL = new SideTable<>();

  private final RemovalRules rules;
  private final AddressResolver addresses;
  private final MessageAges ages;
  private final MessageShaper.Compression compression;
  private final MessageFields fields = new MessageFields();

  /** A cluster's messages are on their way to other consumers, whose own broker shapes them. */
  private final boolean forwardsToCluster;

  private ContentRemoval(
      Client client, Queue queue, ActiveMQServer server, MessageShaper.Compression compression) {
    this.rules = new RemovalRules(client, Operation.SUBSCRIBE);
    this.addresses = new AddressResolver(queue, server);
    this.ages = MessageAges.of(server.getStorageManager());
    this.compression = compression;
    this.forwardsToCluster = queue.isInternalQueue();
  }

  /**
   * What to send in the message's place; null if the original may go. Waits for the shapers.
   *
   * @param deliveries how often the message was delivered before
   */
  public static @Nullable ShapedMessage versionFor(
      Consumer consumer, Message message, int deliveries) {
    if (!RemovalRules.exist()) {
      return null;
    }
    try {
      ContentRemoval own = of(consumer);
      Policy policy = own == null ? null : own.policyFor(message, deliveries);
      return own == null || policy == null ? null : own.apply(policy, message);
    } catch (RuntimeException | Error fault) {
      Log.fault("matching a message", fault);
      for (Address.Kind kind : Address.Kind.values()) {
        Policy policy = RemovalRules.anyAt(Address.of(kind, String.valueOf(message.getAddress())));
        if (policy != null) {
          return MessageShaper.empty(message, ShaperChainBuilder.of(policy, 0));
        }
      }
      return null;
    }
  }

  private static @Nullable ContentRemoval of(Consumer consumer) {
    ContentRemoval known = ALL.get(consumer);
    if (known != null) {
      return known;
    }
    if (consumer instanceof ServerConsumerImpl) {
      ServerConsumerImpl client = (ServerConsumerImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new ContentRemoval(
              ClientIdentities.of(BrokerInternals.sessionOf(client)),
              client.getQueue(),
              BrokerInternals.serverOf(client),
              MessageShaper.Compression.of(
                  WireSize.of(client.getConnectionProtocolName()), false)));
    }
    if (consumer instanceof BridgeImpl) {
      BridgeImpl bridge = (BridgeImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new ContentRemoval(
              ClientIdentities.of(bridge),
              bridge.getQueue(),
              BrokerInternals.serverOf(bridge),
              MessageShaper.Compression.BRIDGE));
    }
    return null;
  }

  private synchronized @Nullable Policy policyFor(Message message, int deliveries) {
    fields.lookAt(message, deliveries);
    try {
      return forwardsToCluster ? null : rules.policyFor(addresses.of(message), fields);
    } finally {
      fields.lookAt(null, 0);
    }
  }

  private @Nullable ShapedMessage apply(Policy policy, Message message) {
    ShaperChain chain = ShaperChainBuilder.of(policy, 0);
    try {
      return MessageShaper.VERSIONS.await(
          MessageShaper.keyOf(ages, message, compression),
          policy,
          chain,
          () -> new MessageShaper(message, chain, compression));
    } catch (RuntimeException | Error fault) {
      Log.fault("shaping a message", fault);
      return MessageShaper.empty(message, chain);
    }
  }
}
