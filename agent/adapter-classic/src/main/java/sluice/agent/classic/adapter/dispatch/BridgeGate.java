package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueDispatchSelector;
import org.apache.activemq.broker.region.Subscription;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.spi.fleet.RemoteWorkers;

/**
 * Decides whether a network bridge may take a message from a queue now. A far broker that checks
 * for duplicates drops a message that a later one of its producer has overtaken, so order is
 * checked before any limit. Called under the queue's dispatch lock.
 */
final class BridgeGate {

  private BridgeGate() {}

  /**
   * Whether no earlier message of its producer is still to cross the bridge. If one is, this notes
   * what the rest of the dispatch pass must skip.
   */
  static boolean checkOrder(
      QueueDispatchSelector selector,
      AbstractSubscription bridge,
      MessageReference node,
      Queue queue) {
    PacedQueue paced = PacedQueue.of(queue);
    boolean inOrder = !holdBehindEarlier(selector, bridge, node, queue, paced);
    paced.orderCheckFaults.checked(node.getMessageId());
    return inOrder;
  }

  /**
   * Whether a message whose order could not be checked waits for another try, since sending it
   * could lose others. If the checks keep failing, messages pass after all.
   */
  static boolean waitsAfterFault(
      AbstractSubscription consumer, MessageReference node, Queue queue) {
    try {
      if (!consumer.getConsumerInfo().isNetworkSubscription() || !node.isPersistent()) {
        return false;
      }
      PacedQueue paced = PacedQueue.of(queue);
      if (paced.isHeldOnBridge(consumer)) {
        return true; // Whatever held it in this pass has arranged a wake.
      }
      if (paced.orderCheckFaults.failed(node.getMessageId())) {
        return false;
      }
      paced.dispatchSoon();
      // In a sorted queue, the later messages of its producer wait for it by themselves.
      if (SortedDispatch.waitsForAnother(queue, node)) {
        paced.skipGroupOf(node);
      } else {
        paced.holdOnBridge(consumer);
      }
      return true;
    } catch (Throwable fault) {
      LOG.fault("ordering messages for a bridge", fault);
      return false;
    }
  }

  /**
   * Whether the limits, the share kept for the queue's local consumers and the far broker's backlog
   * let the bridge take the message now.
   */
  static boolean admits(AbstractSubscription bridge, MessageReference node, Queue queue) {
    GatedConsumer gated = GatedConsumer.toAsk(bridge);
    if (gated == null) {
      return true;
    }
    PacedQueue paced = PacedQueue.of(queue);
    RemoteWorkers remote = RUNTIME.remoteWorkers();
    String far = remote.areKnown() ? gated.farBroker : null;
    boolean needsCredit = far != null && RemoteBacklogs.needsCredit(far, bridge, node, queue);
    // Credit already keeps the bridge from taking more than the far workers are ready for.
    boolean shares = !needsCredit && paced.share.isInUse();
    if (shares && !BridgeOrder.isAwaited(bridge, node) && !paced.share.hasSpareFor(queue, bridge)) {
      paced.note(gated, false);
      return false;
    }
    if (far != null
        && needsCredit
        && !BridgeOrder.isAwaited(bridge, node)
        && !remote.haveRoom(far, queue.getName(), paced.wake)) {
      paced.note(gated, false);
      paced.holdOnBridge(bridge);
      return false;
    }
    boolean admitted = gated.admits(bridge, node);
    if (admitted && far != null && needsCredit) {
      remote.sent(far, queue.getName());
    } else if (admitted && far != null) {
      remote.relayed(far, queue.getName());
    }
    if (!admitted) {
      paced.holdOnBridge(bridge);
    } else if (shares) {
      paced.share.tookOne(queue);
    }
    return admitted;
  }

  private static boolean holdBehindEarlier(
      QueueDispatchSelector selector,
      AbstractSubscription bridge,
      MessageReference node,
      Queue queue,
      PacedQueue paced) {
    if ((paced.skipsGroupOf(node) && SortedDispatch.waitsForAnother(queue, node))
        || SortedDispatch.followsOwnProducer(
            queue, bridge, node, earlier -> crosses(selector, bridge, earlier, queue))) {
      paced.skipGroupOf(node);
      return true;
    }
    GatedConsumer gated = GatedConsumer.toAsk(bridge);
    if ((node.isPersistent() && paced.isHeldOnBridge(bridge))
        || (gated != null && paced.hasRefused(bridge))) {
      if (gated != null) {
        paced.note(gated, false);
      }
      return true;
    }
    if (gated != null && BridgeOrder.mustWait(bridge, node, paced.trigger)) {
      if (SortedDispatch.waitsForAnother(queue, node)) {
        paced.skipGroupOf(node);
      } else {
        paced.note(gated, false);
      }
      return true;
    }
    return false;
  }

  /**
   * Whether any subscription of the bridge would take the message. Without {@code
   * conduitSubscriptions} a bridge has one for each far consumer.
   */
  private static boolean crosses(
      QueueDispatchSelector selector, Subscription bridge, MessageReference node, Queue queue) {
    return takes(selector, bridge, node, queue)
        || queue.getConsumers().stream()
            .anyMatch(
                other ->
                    other != bridge
                        && other.getContext() == bridge.getContext()
                        && !other.isFull()
                        && takes(selector, other, node, queue));
  }

  private static boolean takes(
      QueueDispatchSelector selector, Subscription consumer, MessageReference node, Queue queue) {
    try {
      return selector.canSelect(consumer, node)
          && !RemainingHops.areTooFew(consumer, node, queue)
          && !QueueHooks.belongsToAnother(queue, consumer, node);
    } catch (Exception unreadable) {
      return false; // The broker meets the same failure when it offers that message.
    }
  }
}
