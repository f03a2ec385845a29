package sluice.agent.artemis.adapter.shape;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Addresses;
import sluice.agent.artemis.adapter.Ages;
import sluice.agent.artemis.adapter.Clients;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.runtime.Chains;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.SideTable;
import sluice.agent.shape.RemovalRules;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Policy;
import sluice.shaping.Chain;

/**
 * Removes content from the messages that go to one consumer, browser or bridge although no gate has
 * shaped them. See {@link RemovalRules}.
 */
public final class Removals {
  private static final SideTable<Consumer, Removals> ALL = new SideTable<>();

  private final RemovalRules rules;
  private final Addresses addresses;
  private final Ages ages;
  private final Reshaping.Packing packing;
  private final MessageFields fields = new MessageFields();

  /** A cluster's messages are on their way to other consumers, whose own broker shapes them. */
  private final boolean forwardsToCluster;

  private Removals(Client client, Queue queue, ActiveMQServer server, Reshaping.Packing packing) {
    this.rules = new RemovalRules(client, Operation.SUBSCRIBE);
    this.addresses = new Addresses(queue, server);
    this.ages = Ages.of(server.getStorageManager());
    this.packing = packing;
    this.forwardsToCluster = queue.isInternalQueue();
  }

  /**
   * What to send in the message's place; null if the original may go. Waits for the shapers.
   *
   * @param deliveries how often the message was delivered before
   */
  public static @Nullable Shaped versionFor(Consumer consumer, Message message, int deliveries) {
    if (!RemovalRules.exist()) {
      return null;
    }
    try {
      Removals own = of(consumer);
      Policy policy = own == null ? null : own.policyFor(message, deliveries);
      return own == null || policy == null ? null : own.apply(policy, message);
    } catch (RuntimeException | Error fault) {
      Log.fault("matching a message", fault);
      for (Address.Kind kind : Address.Kind.values()) {
        Policy policy = RemovalRules.anyAt(Address.of(kind, String.valueOf(message.getAddress())));
        if (policy != null) {
          return Reshaping.empty(message, Chains.of(policy, 0));
        }
      }
      return null;
    }
  }

  private static @Nullable Removals of(Consumer consumer) {
    Removals known = ALL.get(consumer);
    if (known != null) {
      return known;
    }
    if (consumer instanceof ServerConsumerImpl) {
      ServerConsumerImpl client = (ServerConsumerImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new Removals(
              Clients.of(Internals.sessionOf(client)),
              client.getQueue(),
              Internals.serverOf(client),
              Reshaping.Packing.of(WireSize.of(client.getConnectionProtocolName()), false)));
    }
    if (consumer instanceof BridgeImpl) {
      BridgeImpl bridge = (BridgeImpl) consumer;
      return ALL.put(
          consumer,
          null,
          new Removals(
              Clients.of(bridge),
              bridge.getQueue(),
              Internals.serverOf(bridge),
              Reshaping.Packing.BRIDGE));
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

  private @Nullable Shaped apply(Policy policy, Message message) {
    Chain chain = Chains.of(policy, 0);
    try {
      return Reshaping.VERSIONS.await(
          Reshaping.keyOf(ages, message, packing),
          policy,
          chain,
          () -> new Reshaping(message, chain, packing));
    } catch (RuntimeException | Error fault) {
      Log.fault("shaping a message", fault);
      return Reshaping.empty(message, chain);
    }
  }
}
