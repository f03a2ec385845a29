package sluice.agent.classic.adapter;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/**
 * The destination that a message is in, and the one that it was sent to; they differ behind a
 * virtual destination. Immutable.
 */
public final class MessageLocation {
  public final Address address;

  private final boolean advisory;
  private final ActiveMQDestination here;

  /** The message's own destination header. */
  private final ActiveMQDestination named;

  /** The original destination that the message names, whether or not it is trusted. */
  private final ActiveMQDestination previous;

  public MessageLocation(ActiveMQDestination name) {
    this(name, name, name);
  }

  private MessageLocation(
      ActiveMQDestination here, ActiveMQDestination named, ActiveMQDestination previous) {
    this.here = here;
    this.named = named;
    this.previous = previous;
    advisory = AdvisorySupport.isAdvisoryTopic(here);
    // A dead letter, or a message that an operator moved, no longer belongs to its first
    // destination. One that is put back into a virtual topic's queue belongs to that topic again.
    ActiveMQDestination origin =
        previous.equals(named)
            ? named
            : DestinationConfiguration.forwards(previous, named)
                ? previous
                : DestinationConfiguration.topicBehind(named);
    if (DestinationConfiguration.holdsDeadLetters(here)) {
      address = addressOf(here).asReserved();
    } else {
      address =
          origin.equals(here) ? addressOf(here) : addressOf(origin).through(here.getPhysicalName());
    }
  }

  /** The location of a message in the given destination; this object again if it is the same. */
  public MessageLocation locate(Message message, ActiveMQDestination region) {
    ActiveMQDestination header = singleOr(message.getDestination(), region);
    // A topic cursor stamps what it reads back from disk with the region of its newest message.
    ActiveMQDestination at = region.isTopic() && header.isTopic() ? header : region;
    ActiveMQDestination to = region.isQueue() ? header : at;
    ActiveMQDestination from =
        region.isQueue() && !MessageOrigin.claimsOrigin(message)
            ? singleOr(message.getOriginalDestination(), to)
            : to;
    return at.equals(here) && to.equals(named) && from.equals(previous)
        ? this
        : new MessageLocation(at, to, from);
  }

  /** Whether the message is one of the broker's own advisories. */
  public boolean isControl(Message message) {
    return advisory && !MessageOrigin.imitatesAdvisory(message);
  }

  public boolean isFor(ActiveMQDestination name) {
    return name.equals(here) && name.equals(named) && name.equals(previous);
  }

  private static ActiveMQDestination singleOr(
      @Nullable ActiveMQDestination name, ActiveMQDestination otherwise) {
    return name == null || name.isComposite() ? otherwise : name;
  }

  private static Address addressOf(ActiveMQDestination name) {
    Address address =
        Address.of(
            name.isQueue() ? Address.Kind.QUEUE : Address.Kind.TOPIC, name.getPhysicalName());
    return name.isTemporary() ? address.asTemporary() : address;
  }
}
