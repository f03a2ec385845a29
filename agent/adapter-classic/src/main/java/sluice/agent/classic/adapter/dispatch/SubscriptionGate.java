package sluice.agent.classic.adapter.dispatch;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.order.QueueOrderHooks;
import sluice.agent.classic.adapter.shape.ShapedMessage;
import sluice.enforcement.ConsumerGate;

/**
 * A consumer's gate for one ordered backlog: a queue, a subscription, or one topic of a durable
 * subscription. The broker's lock on that backlog guards it.
 */
final class SubscriptionGate {
  final ConsumerGate gate;

  /** Null unless the backlog is a queue. */
  final @Nullable PacedQueue queue;

  final BridgeShare.Part part = new BridgeShare.Part();

  private final GatedMessage current;
  private final GatedConsumer gated;
  private volatile boolean recentlyAsked = true;
  private MessageLocation last;

  SubscriptionGate(
      ConsumerGate gate,
      @Nullable PacedQueue queue,
      WireSize wire,
      ActiveMQDestination first,
      GatedConsumer gated) {
    this.gated = gated;
    this.gate = gate;
    this.queue = queue;
    current = new GatedMessage(wire, queue);
    last = new MessageLocation(first);
    gate.prepare(last.address);
  }

  /** Whether the message may go now. One that cannot wait is only charged. */
  boolean ask(AbstractSubscription consumer, MessageReference node, boolean canWait) {
    Message message = node.getMessage();
    if (!recentlyAsked) {
      recentlyAsked = true;
    }
    Destination region = (Destination) node.getRegionDestination();
    MessageLocation where = last.locate(message, region.getActiveMQDestination());
    if (where != last && queue != null && BrokerInternals.ENFORCER.snapshot().sorts) {
      QueueOrderHooks.meet((Queue) region, where.address);
    }
    last = where;
    current.take(message, consumer, where.address, region);
    try {
      if (where.isControl(message)) {
        gate.passControl(where.address, current);
      } else if (!canWait) {
        gate.pass(where.address, current);
      } else if (message.getExpiration() == 0 || !node.isExpired()) { // An expired one is not sent.
        boolean admitted = gate.admit(where.address, current);
        if (admitted) {
          noteVersion(message);
        }
        return admitted;
      }
      return true;
    } finally {
      current.drop();
    }
  }

  private void noteVersion(Message message) {
    ShapedMessage version = current.versionRequest.take();
    if (version != null) {
      ShapeHooks.everShaped = true;
      gated.keepVersion(message, version);
    }
  }

  /** True if it holds nothing back and was not asked since the last call. Any thread may call. */
  boolean retireIfIdle() {
    boolean idle = !recentlyAsked && !gate.isWaiting();
    recentlyAsked = false;
    return idle;
  }
}
