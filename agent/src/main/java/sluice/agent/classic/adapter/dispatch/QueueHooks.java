package sluice.agent.classic.adapter.dispatch;

import java.util.Set;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueDispatchSelector;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.command.ConsumerId;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.agent.runtime.Log;

/**
 * The gate of queue consumers. A queue offers each waiting message to its consumers in turn, in one
 * pass under its dispatch lock. A refused message stays in the queue, free for any other consumer.
 */
public final class QueueHooks {
  private QueueHooks() {}

  public static void passStarting(Queue queue, PendingList messages) {
    try {
      PacedQueue paced = PacedQueue.find(queue);
      if (paced != null) {
        paced.startPass();
        paced.wasPaused = false;
        if (queue.isDispatchPaused()) {
          paced.wasPaused = true;
        }
      }
    } catch (Throwable fault) {
      Log.fault("a queue's gate", fault);
    }
  }

  /** The rest of a pass that has skipped messages during the pause would overtake them. */
  public static void resuming(Queue queue) {
    try {
      PacedQueue paced = PacedQueue.find(queue);
      if (paced != null) {
        paced.wasPaused = true;
      }
    } catch (Throwable fault) {
      Log.fault("a queue's gate", fault);
    }
  }

  /**
   * A refused consumer joins the full ones, since a later message would overtake the refused one.
   */
  public static boolean isOutOfThisPass(Set<Object> fullConsumers, Object consumer, Queue queue) {
    try {
      PacedQueue paced = PacedQueue.find(queue);
      if (paced != null
          && consumer instanceof AbstractSubscription
          && paced.hasRefused((AbstractSubscription) consumer)) {
        fullConsumers.add(consumer);
      }
    } catch (Throwable fault) {
      Log.fault("a queue's gate", fault);
    }
    return fullConsumers.contains(consumer);
  }

  public static boolean selectsAndAdmits(
      QueueDispatchSelector selector, Subscription consumer, MessageReference node, Queue queue)
      throws Exception {
    boolean selects = selector.canSelect(consumer, node);
    try {
      if (!(consumer instanceof AbstractSubscription)) {
        return selects;
      }
      AbstractSubscription subscription = (AbstractSubscription) consumer;
      if (!selects || queueWillPassOver(queue, consumer, node)) {
        passedOver(queue, subscription);
        if (Bridges.owns(consumer)) {
          BridgeOrder.declined(queue, node);
        }
        return selects;
      }
      PacedQueue paced = PacedQueue.find(queue);
      if (paced != null && paced.wasPaused) {
        return false;
      }
      boolean toBridge = Bridges.owns(consumer);
      if (!(toBridge
          ? bridgeAdmits(selector, subscription, node, queue)
          : admits(subscription, node))) {
        return false;
      }
      SortedDispatch.dispatched(queue, node);
      BridgeOrder.dispatched(consumer, node, toBridge);
    } catch (Throwable fault) {
      Log.fault("a queue's gate", fault);
    }
    return selects;
  }

  private static boolean admits(AbstractSubscription consumer, MessageReference node) {
    Subscriber subscriber = Subscriber.toAsk(consumer);
    return subscriber == null || subscriber.admits(consumer, node);
  }

  private static boolean bridgeAdmits(
      QueueDispatchSelector selector,
      AbstractSubscription bridge,
      MessageReference node,
      Queue queue) {
    Subscriber subscriber = Subscriber.toAsk(bridge);
    PacedQueue paced = PacedQueue.of(queue);
    if ((paced.skipsGroupOf(node) && SortedDispatch.waitsForAnother(queue, node))
        || SortedDispatch.followsOwnProducer(
            queue, bridge, node, earlier -> crosses(selector, bridge, earlier, queue))) {
      paced.skipGroupOf(node);
      return false;
    }
    if (subscriber == null) {
      return true;
    }
    if (node.isPersistent() && paced.isHeldOnBridge(bridge)) {
      paced.note(subscriber, false);
      return false;
    }
    if (BridgeOrder.mustWait(bridge, node, paced.source)) {
      if (SortedDispatch.waitsForAnother(queue, node)) {
        paced.skipGroupOf(node);
      } else {
        paced.note(subscriber, false);
      }
      return false;
    }
    boolean shares = paced.share.isInUse();
    if (shares && !BridgeOrder.isAwaited(bridge, node) && !paced.share.hasSpareFor(queue, bridge)) {
      paced.note(subscriber, false);
      return false;
    }
    boolean admitted = subscriber.admits(bridge, node);
    if (!admitted) {
      paced.holdOnBridge(bridge);
    } else if (shares) {
      paced.share.tookOne(queue);
    }
    return admitted;
  }

  /** Without {@code conduitSubscriptions} a bridge has a subscription for each far consumer. */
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
      return selector.canSelect(consumer, node) && !belongsToAnother(queue, consumer, node);
    } catch (Exception unreadable) {
      return false; // The broker meets the same failure when it offers that message.
    }
  }

  private static void passedOver(Queue queue, AbstractSubscription consumer) {
    SortedDispatch.passedOver(queue);
    PacedQueue paced = PacedQueue.find(queue);
    Subscriber subscriber =
        paced == null || !paced.share.isInUse() ? null : Subscriber.find(consumer);
    BridgeShare.Part part = subscriber == null ? null : subscriber.partOf(queue);
    if (paced != null && part != null) {
      paced.share.leaves(part);
    }
  }

  /**
   * The queue's remaining checks, made here without their side effects so that nothing unsent is
   * charged.
   */
  private static boolean queueWillPassOver(
      Queue queue, Subscription consumer, MessageReference node) {
    return belongsToAnother(queue, consumer, node) || ((QueueMessageReference) node).isAcked();
  }

  /** Whether another consumer owns the message's group. */
  private static boolean belongsToAnother(
      Queue queue, Subscription consumer, MessageReference node) {
    String group = node.getGroupID();
    ConsumerId owner =
        group == null || node.getGroupSequence() == 1
            ? null
            : queue.getMessageGroupOwners().get(group);
    return owner != null && !owner.equals(consumer.getConsumerInfo().getConsumerId());
  }
}
