package sluice.agent.classic.adapter;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;

/**
 * Where a message is, and where it was sent; they differ behind a virtual destination. Immutable.
 */
public final class Whereabouts {
  public final Address address;

  private final boolean advisory;
  private final boolean fleet;
  private final ActiveMQDestination here;
  private final ActiveMQDestination origin;

  public Whereabouts(ActiveMQDestination name) {
    this(name, name);
  }

  private Whereabouts(ActiveMQDestination here, ActiveMQDestination origin) {
    this.here = here;
    this.origin = origin;
    advisory = AdvisorySupport.isAdvisoryTopic(here);
    fleet = here.isTopic() && here.getPhysicalName().startsWith(Address.FLEET_TOPICS);
    if (holdsDeadLetters(here)) {
      address =
          addressOf(here).asReserved(); // A dead letter has left its first destination behind.
    } else {
      address =
          origin.equals(here) ? addressOf(here) : addressOf(origin).through(here.getPhysicalName());
    }
  }

  /** Those of a message in the given region: this object again if they are the same. */
  public Whereabouts orThoseOf(Message message, ActiveMQDestination region) {
    ActiveMQDestination named = singleOr(message.getDestination(), region);
    // A topic cursor stamps what it reads back from disk with the region of its newest message.
    ActiveMQDestination at = region.isTopic() && named.isTopic() ? named : region;
    ActiveMQDestination from = region.isQueue() ? originOf(message, named) : at;
    return at.equals(here) && from.equals(origin) ? this : new Whereabouts(at, from);
  }

  /** Whether the message is the broker's own traffic, or a fleet's. */
  public boolean isControl(Message message) {
    return fleet || (advisory && !Provenance.imitatesAdvisory(message));
  }

  public boolean isFor(ActiveMQDestination name) {
    return name.equals(here) && name.equals(origin);
  }

  /** A dead letter that an operator sends back has the dead-letter queue in that header. */
  private static ActiveMQDestination originOf(Message message, ActiveMQDestination named) {
    ActiveMQDestination origin = message.getOriginalDestination();
    return origin == null || holdsDeadLetters(origin) || Provenance.claimsOrigin(message)
        ? named
        : singleOr(origin, named);
  }

  private static boolean holdsDeadLetters(ActiveMQDestination name) {
    return name.isDLQ() || name.getPhysicalName().startsWith("ActiveMQ.DLQ");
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
