package sluice.agent.artemis.adapter.drop;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.RouteContextList;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.core.transaction.TransactionOperationAbstract;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.StoredArrival;
import sluice.agent.artemis.adapter.body.SharedBodyHooks;
import sluice.agent.artemis.adapter.order.PagingHooks;

/**
 * Hooks that report arriving messages to the rules that drop messages. Each is reported just before
 * it can be delivered. They also report new consumers, and the queues that a restart brings back.
 */
public final class ArrivalHooks {
  private ArrivalHooks() {}

  /**
   * Reports a message that joins the tail, unless it was paged: that one arrived when it was
   * written.
   */
  public static void adding(QueueImpl queue, MessageReference reference, boolean direct) {
    if (WatchedQueue.isNeeded() && !reference.isPaged()) {
      arrived(queue, reference.getMessage());
    }
  }

  /**
   * Reports a message whose scheduled time has come, which counts from now. One that a consumer
   * gave back keeps its age.
   */
  public static void addingAhead(QueueImpl queue, MessageReference reference, boolean fellDue) {
    if (WatchedQueue.isNeeded() && fellDue) {
      arrived(queue, reference.getMessage());
    }
  }

  public static void listing(QueueImpl queue, MessageReference reference) {
    try {
      WatchedQueue watched = WatchedQueue.of(queue);
      if (watched != null) {
        watched.cameIntoView(reference);
      }
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
  }

  /**
   * Puts the arrival time on a durable message under {@code max-delay} before it is stored, so that
   * its age outlasts a restart.
   */
  public static void routing(
      Object postOffice, Message message, RoutingContext context, boolean direct) {
    try {
      if (WatchedQueue.isNeeded() && message.isDurable() && isUnderMaxDelay(message, context)) {
        StoredArrival.note(message);
      }
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
  }

  private static boolean isUnderMaxDelay(Message message, RoutingContext context) {
    for (RouteContextList targets : context.getContexListing().values()) {
      for (Queue queue : targets.getDurableQueues()) {
        WatchedQueue watched = WatchedQueue.of(queue);
        if (watched != null && watched.limitsDelayOf(message)) {
          return true;
        }
      }
    }
    return false;
  }

  public static boolean addToPage(
      StorageManager storage,
      PagingStore store,
      Message message,
      @Nullable Transaction transaction,
      RouteContextList targets,
      Object postOffice)
      throws Exception {
    try {
      MessageAges.of(storage).arrived(message);
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
    SharedBodyHooks.countPage(message, 1);
    boolean paged = PagingHooks.addToPage(storage, store, message, transaction, targets);
    if (!paged) {
      SharedBodyHooks.countPage(message, -1);
    }
    if (paged && WatchedQueue.isNeeded()) {
      List<Queue> queues = new ArrayList<>(targets.getDurableQueues());
      queues.addAll(targets.getNonDurableQueues());
      if (transaction == null) {
        queues.forEach(queue -> arrived(queue, message));
      } else {
        transaction.addOperation(
            new TransactionOperationAbstract() {
              @Override
              public void beforeCommit(Transaction committing) {
                queues.forEach(queue -> arrived(queue, message));
              }
            });
      }
    }
    return paged;
  }

  /** The broker resumes every queue once it has loaded them. */
  public static void resuming(QueueImpl queue) {
    try {
      WatchedQueue.of(queue);
    } catch (Throwable fault) {
      LOG.fault("noting a queue", fault);
    }
  }

  public static void subscribing(QueueImpl queue, Consumer consumer) {
    try {
      WatchedQueue watched = WatchedQueue.of(queue);
      if (watched != null) {
        watched.noteConsumer(queue, consumer, queue.getConsumerCount() > 0);
      }
    } catch (Throwable fault) {
      LOG.fault("noting a consumer", fault);
    }
  }

  private static void arrived(Queue queue, Message message) {
    try {
      WatchedQueue watched = WatchedQueue.of(queue);
      if (watched != null) {
        watched.arrived(message);
      }
    } catch (Throwable fault) {
      LOG.fault("noting an arrival", fault);
    }
  }
}
