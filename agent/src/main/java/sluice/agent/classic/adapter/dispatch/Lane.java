package sluice.agent.classic.adapter.dispatch;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.order.QueueOrderHooks;
import sluice.agent.classic.adapter.shape.Shaped;
import sluice.enforcement.Flow;

/**
 * One line in which a consumer's messages wait, in order. The broker's lock on that line guards it.
 */
final class Lane {
  final Flow flow;

  /** Null unless the line is a queue's. */
  final @Nullable PacedQueue queue;

  final BridgeShare.Part part = new BridgeShare.Part();

  private final MessageInHand inHand;
  private final Subscriber subscriber;
  private volatile boolean recentlyAsked = true;
  private Whereabouts last;

  Lane(
      Flow flow,
      @Nullable PacedQueue queue,
      WireSize wire,
      ActiveMQDestination first,
      Subscriber subscriber) {
    this.subscriber = subscriber;
    this.flow = flow;
    this.queue = queue;
    inHand = new MessageInHand(wire, queue);
    last = new Whereabouts(first);
    flow.prepare(last.address);
  }

  /** Whether the message may go now. One that cannot wait is only charged. */
  boolean ask(AbstractSubscription consumer, MessageReference node, boolean canWait) {
    Message message = node.getMessage();
    if (!recentlyAsked) {
      recentlyAsked = true;
    }
    Destination region = (Destination) node.getRegionDestination();
    Whereabouts where = last.orThoseOf(message, region.getActiveMQDestination());
    if (where != last && queue != null && Internals.ENFORCER.snapshot().sorts) {
      QueueOrderHooks.meet((Queue) region, where.address);
    }
    last = where;
    inHand.take(message, consumer, where.address, region);
    try {
      if (where.isControl(message)) {
        flow.passControl(where.address, inHand);
      } else if (!canWait) {
        flow.pass(where.address, inHand);
      } else if (message.getExpiration() == 0 || !node.isExpired()) { // An expired one is not sent.
        boolean admitted = flow.admit(where.address, inHand);
        if (admitted) {
          noteVersion(message);
        }
        return admitted;
      }
      return true;
    } finally {
      inHand.drop();
    }
  }

  private void noteVersion(Message message) {
    Shaped version = inHand.tailor.take();
    if (version != null) {
      ShapeHooks.everShaped = true;
      subscriber.keepVersion(message, version);
    }
  }

  /** True if it holds nothing back and was not asked since the last call. Any thread may call. */
  boolean retireIfIdle() {
    boolean idle = !recentlyAsked && !flow.isWaiting();
    recentlyAsked = false;
    return idle;
  }
}
