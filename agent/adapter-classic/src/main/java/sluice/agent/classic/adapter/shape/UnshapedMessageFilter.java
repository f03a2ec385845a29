package sluice.agent.classic.adapter.shape;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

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
import sluice.spi.message.Address;
import sluice.spi.message.Operation;
import sluice.spi.shape.RemovalRules;
import sluice.spi.shape.ShapingRule;

/**
 * Removes content from a message that is being dispatched although no gate has shaped it. See
 * {@link ContentRemoval}.
 */
public final class UnshapedMessageFilter {
  private static final SideTable<ConsumerInfo, ConsumerRules> RULES = new SideTable<>();

  private final ShapingRule rule;
  private final Address address;
  private final WireSize wire;

  private UnshapedMessageFilter(ShapingRule rule, Address address, WireSize wire) {
    this.rule = rule;
    this.address = address;
    this.wire = wire;
  }

  /** Null if no policy removes anything from the message for this consumer or browser. */
  public static @Nullable UnshapedMessageFilter dueFor(
      AbstractSubscription consumer, Message message) {
    if (!RUNTIME.contentRemoval().isNeeded()) {
      return null;
    }
    try {
      ConsumerRules known = RULES.get(consumer.getConsumerInfo());
      return (known != null
              ? known
              : RULES.put(consumer.getConsumerInfo(), null, new ConsumerRules(consumer)))
          .dueFor(message);
    } catch (RuntimeException | Error fault) {
      LOG.fault("matching a message", fault);
      ActiveMQDestination name = message.getDestination();
      Address address =
          Address.of(
              name.isQueue() ? Address.Kind.QUEUE : Address.Kind.TOPIC, name.getPhysicalName());
      ShapingRule rule = RUNTIME.contentRemoval().anyRuleAt(address);
      // As for STOMP, since it is not known whether the client undoes compression.
      return rule == null ? null : new UnshapedMessageFilter(rule, address, WireSize.STOMP);
    }
  }

  /** Shapes the message, and waits for the result. Null if the message holds nothing to remove. */
  public @Nullable ShapedMessage applyTo(Message message) {
    return (ShapedMessage)
        RUNTIME.contentRemoval().apply(rule, new OriginalMessage(message, address, wire));
  }

  private static final class ConsumerRules {
    private final RemovalRules rules;
    private final WireSize wire;
    private final MessageFields fields = new MessageFields();
    private MessageLocation last;

    ConsumerRules(AbstractSubscription consumer) {
      ConsumerInfo info = consumer.getConsumerInfo();
      rules =
          RUNTIME
              .contentRemoval()
              .rulesFor(
                  ClientIdentities.of(consumer.getContext(), info.getConsumerId().getParentId()),
                  Operation.SUBSCRIBE);
      wire = WireSize.of(consumer.getContext());
      last = new MessageLocation(info.getDestination());
    }

    synchronized @Nullable UnshapedMessageFilter dueFor(Message message) {
      Destination region = (Destination) message.getRegionDestination();
      last =
          last.locate(
              message, region == null ? message.getDestination() : region.getActiveMQDestination());
      fields.lookAt(message);
      try {
        ShapingRule rule = rules.ruleFor(last.address, fields);
        return rule == null ? null : new UnshapedMessageFilter(rule, last.address, wire);
      } finally {
        fields.lookAt(null);
      }
    }
  }
}
