package sluice.agent.classic.adapter.drop;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.command.Message;

/**
 * Hooks that tell the drop rules of each message just before it can be dispatched, and of the
 * queues and subscriptions that a restart brings back.
 */
public final class ArrivalHooks {
  private ArrivalHooks() {}

  public static boolean add(PendingMessageCursor cursor, MessageReference node, Queue queue)
      throws Exception {
    queueing(queue, node.getMessage());
    return cursor.addMessageLast(node);
  }

  public static void queueing(Queue queue, Message message) {
    try {
      WatchedQueue watched = WatchedQueue.of(queue);
      if (watched != null) {
        watched.arrived(message, queue);
      }
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
  }

  public static void adding(AbstractSubscription subscription, MessageReference node) {
    try {
      WatchedQueue watched = WatchedQueue.of(subscription);
      if (watched != null && node != QueueMessageReference.NULL_MESSAGE) {
        watched.arrived(node.getMessage(), (Destination) node.getRegionDestination());
      }
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
  }

  public static void starting(Queue queue) {
    try {
      WatchedQueue.of(queue);
    } catch (Throwable fault) {
      LOG.fault("noting a queue", fault);
    }
  }

  public static void subscribing(
      DurableTopicSubscription subscription, ConnectionContext context, Destination topic) {
    try {
      WatchedQueue watched = WatchedQueue.of(subscription);
      if (watched != null) {
        watched.meet(topic);
      }
    } catch (Throwable fault) {
      LOG.fault("noting a consumer", fault);
    }
  }
}
