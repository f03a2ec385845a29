package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.concurrent.RejectedExecutionException;
import org.apache.activemq.artemis.core.io.IOCallback;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;

/**
 * Keeps one paged message behind what its sender sent just before the address began to page. Those
 * messages join the queue only once the journal has them, and a page can be read sooner.
 */
final class JournalWait implements IOCallback {
  private final QueueImpl queue;
  private final ArrivalOrder order;
  private final long messageId;

  private JournalWait(QueueImpl queue, ArrivalOrder order, long messageId) {
    this.queue = queue;
    this.order = order;
    this.messageId = messageId;
  }

  /** Called on the sender's thread, whose earlier writes the storage then waits for. */
  static void begin(StorageManager storage, QueueImpl queue, ArrivalOrder order, long messageId) {
    order.expectEarlierThan(messageId);
    storage.afterCompleteOperations(new JournalWait(queue, order, messageId));
  }

  /** The earlier messages have been added. The sender's locks may be held, so it takes none. */
  @Override
  public void done() {
    try {
      if (PriorityLists.unlisted(queue) > 0) {
        queue.getExecutor().execute(this::listAndEnd);
        return;
      }
      order.stopExpectingEarlierThan(messageId);
      if (order.keepsAny()) {
        queue.deliverAsync();
      }
    } catch (RejectedExecutionException brokerStopping) {
      order.stopExpectingEarlierThan(messageId);
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  @Override
  public void onError(int code, String text) {
    done();
  }

  private void listAndEnd() {
    try {
      synchronized (queue) {
        PriorityLists.listArrivals(queue);
      }
      order.stopExpectingEarlierThan(messageId);
      queue.deliverAsync();
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }
}
