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
  private final SortedQueue sorted;
  private final long messageId;

  private JournalWait(QueueImpl queue, SortedQueue sorted, long messageId) {
    this.queue = queue;
    this.sorted = sorted;
    this.messageId = messageId;
  }

  /** Called on the sender's thread, whose earlier writes the storage then waits for. */
  static void begin(StorageManager storage, QueueImpl queue, SortedQueue sorted, long messageId) {
    sorted.paged.arrivalOrder.expectEarlierThan(messageId);
    storage.afterCompleteOperations(new JournalWait(queue, sorted, messageId));
  }

  /**
   * The earlier messages have been added. The caller may hold another queue's monitor, so work that
   * needs this one's goes to its executor, where it cannot miss a delivery in progress either.
   */
  @Override
  public void done() {
    try {
      if (PriorityLists.unlisted(queue) > 0
          || !sorted.paged.arrivalOrder.stopExpectingIfNoneKept(messageId)) {
        queue.getExecutor().execute(this::releaseKept);
      }
    } catch (RejectedExecutionException brokerStopping) {
      sorted.paged.arrivalOrder.stopExpectingEarlierThan(messageId);
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  @Override
  public void onError(int code, String text) {
    done();
  }

  private void releaseKept() {
    try {
      synchronized (queue) {
        PriorityLists.listArrivals(queue);
        sorted.paged.arrivalOrder.stopExpectingEarlierThan(messageId);
        sorted.placeEarlyOnes(queue);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
    queue.deliverAsync();
  }
}
