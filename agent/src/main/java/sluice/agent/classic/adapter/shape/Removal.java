package sluice.agent.classic.adapter.shape;

import java.io.IOException;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Clients;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.runtime.Chains;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.SideTable;
import sluice.agent.shape.RemovalRules;
import sluice.policy.match.Address;
import sluice.policy.match.Operation;
import sluice.policy.model.Policy;
import sluice.shaping.Chain;

/**
 * The removal of content from a message that is being dispatched although no gate has shaped it.
 * See {@link RemovalRules}.
 */
public final class Removal {
  private static final SideTable<ConsumerInfo, ConsumerRules> RULES = new SideTable<>();

  private final Policy policy;
  private final Address address;
  private final boolean unpacks;

  private Removal(Policy policy, Address address, boolean unpacks) {
    this.policy = policy;
    this.address = address;
    this.unpacks = unpacks;
  }

  /** Null if no policy removes anything from the message for this consumer or browser. */
  public static @Nullable Removal dueFor(AbstractSubscription consumer, Message message) {
    if (!RemovalRules.exist()) {
      return null;
    }
    try {
      ConsumerRules known = RULES.get(consumer.getConsumerInfo());
      return (known != null
              ? known
              : RULES.put(consumer.getConsumerInfo(), null, new ConsumerRules(consumer)))
          .dueFor(message);
    } catch (RuntimeException | Error fault) {
      Log.fault("matching a message", fault);
      ActiveMQDestination name = message.getDestination();
      Address address =
          Address.of(
              name.isQueue() ? Address.Kind.QUEUE : Address.Kind.TOPIC, name.getPhysicalName());
      Policy policy = RemovalRules.anyAt(address);
      return policy == null ? null : new Removal(policy, address, false);
    }
  }

  /** Waits for the shapers. Null if the message holds nothing to remove. */
  public @Nullable Shaped applyTo(Message message) throws IOException {
    Chain chain = Chains.of(policy, 0);
    try {
      return Reshaping.VERSIONS.await(
          Reshaping.keyOf(message, address, unpacks),
          policy,
          chain,
          () -> new Reshaping(message, chain, unpacks));
    } catch (RuntimeException | Error fault) {
      Log.fault("shaping a message", fault);
      return Shaped.empty(chain);
    }
  }

  private static final class ConsumerRules {
    private final RemovalRules rules;
    private final boolean unpacks;
    private final MessageFields fields = new MessageFields();
    private Whereabouts last;

    ConsumerRules(AbstractSubscription consumer) {
      ConsumerInfo info = consumer.getConsumerInfo();
      rules =
          new RemovalRules(
              Clients.of(consumer.getContext(), info.getConsumerId().getParentId()),
              Operation.SUBSCRIBE);
      unpacks = WireSize.of(consumer.getContext()) == WireSize.OPENWIRE;
      last = new Whereabouts(info.getDestination());
    }

    synchronized @Nullable Removal dueFor(Message message) {
      Destination region = (Destination) message.getRegionDestination();
      last =
          last.orThoseOf(
              message, region == null ? message.getDestination() : region.getActiveMQDestination());
      fields.lookAt(message);
      try {
        Policy policy = rules.policyFor(last.address, fields);
        return policy == null ? null : new Removal(policy, last.address, unpacks);
      } finally {
        fields.lookAt(null);
      }
    }
  }
}
