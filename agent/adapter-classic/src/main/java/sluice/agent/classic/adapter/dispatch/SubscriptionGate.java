package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.order.QueueOrderHooks;
import sluice.agent.classic.adapter.shape.ShapedMessage;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deferral;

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
    current = new GatedMessage(wire, queue, gated);
    last = new MessageLocation(first);
    gate.prepare(last.address);
    gate.takesFrom(queue != null ? queue::scheduler : gated.waker::scheduler);
  }

  /** Whether the message may go now. One that cannot wait is only charged. */
  boolean ask(AbstractSubscription consumer, MessageReference node, boolean canWait) {
    Message message = node.getMessage();
    if (!recentlyAsked) {
      recentlyAsked = true;
    }
    Destination region = (Destination) node.getRegionDestination();
    MessageLocation where = last.locate(message, region.getActiveMQDestination());
    if (where != last && queue != null && RUNTIME.features().sorts()) {
      QueueOrderHooks.meet((Queue) region, where.address);
    }
    last = where;
    if (canWait && message.getExpiration() != 0 && node.isExpired()) {
      return true; // The broker does not send it.
    }

    current.take(message, consumer, where, region);
    try {
      boolean admitted = gate.admit(where.address, current, canWait ? Deferral.ANY : Deferral.NONE);
      if (admitted) {
        noteVersion(message);
      }
      return admitted;
    } finally {
      current.drop();
    }
  }

  private void noteVersion(Message message) {
    ShapedMessage version = (ShapedMessage) gate.takeShaped();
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
