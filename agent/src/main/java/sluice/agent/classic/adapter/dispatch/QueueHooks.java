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
    if (!selector.canSelect(consumer, node)) {
      return false;
    }
    try {
      Subscriber subscriber =
          consumer instanceof AbstractSubscription
              ? Subscriber.toAsk((AbstractSubscription) consumer)
              : null;
      return subscriber == null
          || queueWillPassOver(queue, consumer, node)
          || subscriber.admits((AbstractSubscription) consumer, node);
    } catch (Throwable fault) {
      Log.fault("a queue's gate", fault);
      return true;
    }
  }

  /**
   * The queue's remaining checks, made here without their side effects so that nothing unsent is
   * charged.
   */
  private static boolean queueWillPassOver(
      Queue queue, Subscription consumer, MessageReference node) {
    String group = node.getGroupID();
    ConsumerId owner =
        group == null || node.getGroupSequence() == 1
            ? null
            : queue.getMessageGroupOwners().get(group);
    return (owner != null && !owner.equals(consumer.getConsumerInfo().getConsumerId()))
        || ((QueueMessageReference) node).isAcked();
  }
}
