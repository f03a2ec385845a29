package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.LastValueQueue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/**
 * Tests what type of Artemis queue a queue is. An operator can change most of these traits while it
 * is in use.
 */
public final class QueueTraits {
  private QueueTraits() {}

  public static boolean isSubscription(Queue queue) {
    return queue.getRoutingType() == RoutingType.MULTICAST;
  }

  /** Whether it is a cluster's store-and-forward queue, which holds all for one other broker. */
  public static boolean forwardsToCluster(Queue queue, ActiveMQServer server) {
    return queue.isInternalQueue()
        && queue.getName().toString().startsWith(server.getInternalNamingPrefix() + "sf.");
  }

  /**
   * Whether Sluice may drop messages from the queue. It may not where the order has a meaning of
   * its own: in a cluster's internal queue, a ring queue, which drops its first, or a
   * non-destructive queue, whose consumers only keep their place in it.
   */
  public static boolean isOrdinary(Queue queue) {
    return queue instanceof QueueImpl
        && !queue.isInternalQueue()
        && !queue.isNonDestructive()
        && queue.getRingSize() == -1;
  }

  /**
   * The name of the queue's type, if its order of arrival decides which messages its consumers get,
   * so that it must not be sorted. Null for any other.
   */
  public static @Nullable String dependsOnArrivalAs(Queue queue) {
    if (queue instanceof LastValueQueue) {
      return "last-value queue";
    }
    if (queue.isNonDestructive()) {
      return "non-destructive queue";
    }
    return queue.getRingSize() == -1 ? null : "ring queue";
  }

  /**
   * Whether the queue's name starts with the client's id, as JMS clients name their own
   * subscriptions.
   */
  public static boolean isNamedAfter(Queue queue, Client client) {
    return queue.getName().toString().replace("\\.", ".").startsWith(client.key + ".");
  }

  /** Whether the broker deletes its messages when its last consumer leaves. */
  public static boolean needsConsumer(Queue queue) {
    return queue.isPurgeOnNoConsumers()
        || (queue.isAutoDelete() && queue.getAutoDeleteMessageCount() != 0);
  }
}
