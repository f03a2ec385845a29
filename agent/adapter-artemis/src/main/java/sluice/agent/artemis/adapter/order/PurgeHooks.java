package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;

/**
 * A hook that lets an operator's purge or move reach all of a sorted queue's messages.
 *
 * <p>Reading ahead leaves the broker's page reader holding its next message. A purge reads the
 * pages with another reader, and once it has deleted that message's page, the first reader no
 * longer learns that the message is gone, and delivers it.
 */
public final class PurgeHooks {
  private PurgeHooks() {}

  /** Takes the lock for reading the pages, and puts what has been read into the queue's lists. */
  public static void lockAndList(ReentrantLock depaging, QueueImpl queue) {
    depaging.lock();
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      PageIterator reader = sorted == null ? null : PageReaders.brokersOwn(queue);
      if (reader != null) {
        List<PagedReference> taken = new ArrayList<>(1);
        synchronized (reader) {
          if (PageReaders.lookedAheadAt(reader) != null) {
            PageReaders.takeLookAhead(reader, taken);
          }
        }
        taken.forEach(reference -> queue.addTail(reference, false));
        synchronized (queue) {
          PriorityLists.listArrivals(queue);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }
}
