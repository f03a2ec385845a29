package sluice.agent.classic.adapter.shape;

import java.io.IOException;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.agent.shape.RemovalRules;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.spi.message.Address;
import sluice.spi.message.Operation;

/**
 * Removes content from a message that is being dispatched although no gate has shaped it. See
 * {@link RemovalRules}.
 */
public final class ContentRemoval {
  private static final SideTable<ConsumerInfo, ConsumerRules> RULES = new SideTable<>();

  private final Policy policy;
  private final Address address;
  private final boolean unpacks;

  private ContentRemoval(Policy policy, Address address, boolean unpacks) {
    this.policy = policy;
    this.address = address;
    this.unpacks = unpacks;
  }

  /** Null if no policy removes anything from the message for this consumer or browser. */
  public static @Nullable ContentRemoval dueFor(AbstractSubscription consumer, Message message) {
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
      return policy == null ? null : new ContentRemoval(policy, address, false);
    }
  }

  /** Shapes the message, and waits for the result. Null if the message holds nothing to remove. */
  public @Nullable ShapedMessage applyTo(Message message) throws IOException {
    ShaperChain chain = ShaperChainBuilder.of(policy, 0);
    try {
      return MessageShaper.VERSIONS.await(
          MessageShaper.keyOf(message, address, unpacks),
          policy,
          chain,
          () -> new MessageShaper(message, chain, unpacks));
    } catch (RuntimeException | Error fault) {
      Log.fault("shaping a message", fault);
      return ShapedMessage.empty(chain);
    }
  }

  private static final class ConsumerRules {
    private final RemovalRules rules;
    private final boolean unpacks;
    private final MessageFields fields = new MessageFields();
    private MessageLocation last;

    ConsumerRules(AbstractSubscription consumer) {
      ConsumerInfo info = consumer.getConsumerInfo();
      rules =
          new RemovalRules(
              ClientIdentities.of(consumer.getContext(), info.getConsumerId().getParentId()),
              Operation.SUBSCRIBE);
      unpacks = WireSize.of(consumer.getContext()) == WireSize.OPENWIRE;
      last = new MessageLocation(info.getDestination());
    }

    synchronized @Nullable ContentRemoval dueFor(Message message) {
      Destination region = (Destination) message.getRegionDestination();
      last =
          last.locate(
              message, region == null ? message.getDestination() : region.getActiveMQDestination());
      fields.lookAt(message);
      try {
        Policy policy = rules.policyFor(last.address, fields);
        return policy == null ? null : new ContentRemoval(policy, last.address, unpacks);
      } finally {
        fields.lookAt(null);
      }
    }
  }
}
