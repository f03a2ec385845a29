package sluice.agent.classic.adapter;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Flow;
import sluice.policy.match.Address;

/**
 * One line in which a consumer's messages wait, in order. The broker's lock on that line guards it.
 */
final class Lane {
  final Flow flow;

  /** Null unless the line is a queue's. */
  final @Nullable PacedQueue queue;

  private final MessageInHand inHand;
  private volatile boolean recentlyAsked = true;
  private Whereabouts last;

  Lane(Flow flow, @Nullable PacedQueue queue, WireSize wire, ActiveMQDestination first) {
    this.flow = flow;
    this.queue = queue;
    inHand = new MessageInHand(wire, queue);
    last = new Whereabouts(first, first);
    flow.prepare(last.address);
  }

  /** Whether the message may go now. One that cannot wait is only charged. */
  boolean ask(AbstractSubscription consumer, MessageReference node, boolean canWait) {
    Message message = node.getMessage();
    if (!recentlyAsked) {
      recentlyAsked = true;
    }
    Whereabouts where =
        whereabouts(message, ((Destination) node.getRegionDestination()).getActiveMQDestination());
    inHand.take(message, consumer);
    try {
      if (where.advisory) {
        flow.passControl(where.address, inHand);
      } else if (!canWait) {
        flow.pass(where.address, inHand);
      } else if (message.getExpiration() == 0 || !node.isExpired()) { // An expired one is not sent.
        return flow.admit(where.address, inHand);
      }
      return true;
    } finally {
      inHand.drop();
    }
  }

  /** True if it holds nothing back and was not asked since the last call. Any thread may call. */
  boolean retireIfIdle() {
    boolean idle = !recentlyAsked && !flow.isWaiting();
    recentlyAsked = false;
    return idle;
  }

  private Whereabouts whereabouts(Message message, ActiveMQDestination region) {
    ActiveMQDestination named = singleOr(message.getDestination(), region);
    // A topic cursor stamps what it reads back from disk with the region of its newest message.
    ActiveMQDestination here = region.isTopic() && named.isTopic() ? named : region;
    ActiveMQDestination origin =
        region.isQueue() ? singleOr(message.getOriginalDestination(), named) : here;
    if (!here.equals(last.here) || !origin.equals(last.origin)) {
      last = new Whereabouts(here, origin);
    }
    return last;
  }

  private static ActiveMQDestination singleOr(
      @Nullable ActiveMQDestination name, ActiveMQDestination otherwise) {
    return name == null || name.isComposite() ? otherwise : name;
  }

  /** Where a message is, and where it was sent; they differ behind a virtual destination. */
  private static final class Whereabouts {
    final ActiveMQDestination here;
    final ActiveMQDestination origin;
    final Address address;
    final boolean advisory;

    Whereabouts(ActiveMQDestination here, ActiveMQDestination origin) {
      this.here = here;
      this.origin = origin;
      advisory = AdvisorySupport.isAdvisoryTopic(here);
      if (here.isDLQ() || here.getPhysicalName().startsWith("ActiveMQ.DLQ")) {
        address =
            addressOf(here).asReserved(); // A dead letter has left its first destination behind.
      } else {
        address =
            origin.equals(here)
                ? addressOf(here)
                : addressOf(origin).through(here.getPhysicalName());
      }
    }

    private static Address addressOf(ActiveMQDestination name) {
      Address address =
          Address.of(
              name.isQueue() ? Address.Kind.QUEUE : Address.Kind.TOPIC, name.getPhysicalName());
      return name.isTemporary() ? address.asTemporary() : address;
    }
  }
}
