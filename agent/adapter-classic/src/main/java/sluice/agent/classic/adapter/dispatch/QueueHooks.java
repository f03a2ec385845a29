package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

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

/**
 * Hooks that hold a queue's messages back from its consumers. A queue offers each waiting message
 * to its consumers in turn, in one pass under its dispatch lock. A refused message stays in the
 * queue, free for any other consumer.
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
      LOG.fault("pacing a queue", fault);
    }
  }

  /**
   * Stops the present pass from dispatching when the broker resumes a paused queue. The pass may
   * have skipped messages during the pause, and later ones would overtake them.
   */
  public static void resuming(Queue queue) {
    try {
      PacedQueue paced = PacedQueue.find(queue);
      if (paced != null) {
        paced.wasPaused = true;
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a queue", fault);
    }
  }

  /**
   * Whether the consumer gets nothing more in this pass. A refused consumer counts as full, since a
   * later message would overtake the refused one.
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
      LOG.fault("pacing a queue", fault);
    }
    return fullConsumers.contains(consumer);
  }

  public static boolean selectsAndAdmits(
      QueueDispatchSelector selector, Subscription consumer, MessageReference node, Queue queue)
      throws Exception {
    boolean selects = selector.canSelect(consumer, node);
    if (!(consumer instanceof AbstractSubscription)) {
      return selects;
    }
    AbstractSubscription subscription = (AbstractSubscription) consumer;
    boolean toBridge;
    try {
      toBridge = Bridges.owns(consumer);
      if (selects && toBridge && RemainingHops.areTooFew(consumer, node, queue)) {
        selects = false;
      }
      if (!selects || queueWillPassOver(queue, consumer, node)) {
        passedOver(queue, subscription);
        if (toBridge) {
          BridgeOrder.declined(queue, node);
        }
        return selects;
      }
      PacedQueue paced = PacedQueue.find(queue);
      if ((paced != null && paced.wasPaused)
          || (toBridge && !BridgeGate.checkOrder(selector, subscription, node, queue))) {
        return false;
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a queue", fault);
      return selects && !BridgeGate.waitsAfterFault(subscription, node, queue);
    }
    try {
      if (!(toBridge ? BridgeGate.admits(subscription, node, queue) : admits(subscription, node))) {
        return false;
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a queue", fault);
    }
    try {
      SortedDispatch.dispatched(queue, node);
      if (!toBridge) {
        BridgeOrder.dispatched(consumer, node, false);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a queue", fault);
    }
    return true;
  }

  private static boolean admits(AbstractSubscription consumer, MessageReference node) {
    GatedConsumer gated = GatedConsumer.toAsk(consumer);
    return gated == null || gated.admits(consumer, node);
  }

  private static void passedOver(Queue queue, AbstractSubscription consumer) {
    SortedDispatch.passedOver(queue);
    PacedQueue paced = PacedQueue.find(queue);
    GatedConsumer gated =
        paced == null || !paced.share.isInUse() ? null : GatedConsumer.find(consumer);
    BridgeShare.Part part = gated == null ? null : gated.partOf(queue);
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
  static boolean belongsToAnother(Queue queue, Subscription consumer, MessageReference node) {
    String group = node.getGroupID();
    ConsumerId owner =
        group == null || node.getGroupSequence() == 1
            ? null
            : queue.getMessageGroupOwners().get(group);
    return owner != null && !owner.equals(consumer.getConsumerInfo().getConsumerId());
  }
}
