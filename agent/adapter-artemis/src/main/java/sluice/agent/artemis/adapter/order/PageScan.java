package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.SortKey;

/**
 * Reads a queue's page files once, after a restart or a new policy, to find the messages that may
 * overtake. Those are brought into memory the way the broker does it, and the sort keys of the rest
 * are recorded.
 *
 * <p>The broker's own reader is stopped meanwhile, with no message read ahead, so that none is
 * taken by both.
 */
final class PageScan {
  private static final long LONGEST_NANOS = SECONDS.toNanos(10);

  private final QueueImpl queue;
  private final SortedQueue sorted;
  private final PendingWrites writes;
  private final BacklogIndex left;
  private final List<PagedReference> taken = new ArrayList<>();
  private final long deadline = System.nanoTime() + LONGEST_NANOS;
  private boolean inPageOrder = true;
  private long firstUnreadId = Long.MAX_VALUE;

  private PageScan(QueueImpl queue, SortedQueue sorted, PendingWrites writes) {
    this.queue = queue;
    this.sorted = sorted;
    this.writes = writes;
    left = sorted.paged.newIndex();
  }

  /**
   * Scans the pages if a scan is due, after waiting up to the given time for {@link PendingWrites}.
   * The caller holds none of the queue's locks but the one for delivering.
   */
  static void runIfNeeded(QueueImpl queue, SortedQueue sorted, long timeoutMillis)
      throws InterruptedException {
    PendingWrites writes = sorted.writesBeforeScan();
    if (writes == null
        || !BrokerInternals.serverOf(queue).isStarted()
        || Thread.holdsLock(queue)
        || !writes.await(queue, timeoutMillis)) {
      return;
    }
    Lock depaging = PageReaders.lockOf(queue);
    if (!depaging.tryLock(LONGEST_NANOS, NANOSECONDS)) {
      sorted.paged.endScan(writes, false);
      return;
    }
    try {
      if (sorted.paged.writesBeforeScan() == writes) {
        new PageScan(queue, sorted, writes).run();
      }
    } finally {
      depaging.unlock();
      queue.forceDelivery(); // The broker's reader gives up when it finds the lock taken.
    }
  }

  private void run() {
    boolean complete = false;
    try {
      PageIterator reader = PageReaders.brokersOwn(queue);
      complete = reader == null || !queue.getPagingStore().isPaging() || scan(reader);
    } finally {
      // Only now, since this can take the queue's monitor, which comes before the reader's.
      taken.forEach(reference -> queue.addTail(reference, false));
      recoverOvertakers();
      left.emptied();
      sorted.paged.endScan(writes, complete);
    }
  }

  private boolean scan(PageIterator reader) {
    synchronized (reader) {
      PageReaders.takeLookAhead(reader, taken);
      taken.forEach(first -> firstUnreadId = first.getMessageID());
      try (PageIterator iterator = queue.getPageSubscription().iterator()) {
        if (!readToEnd(iterator)) {
          return false;
        }
        inPageOrder = false;
        PageReaders.skippedAsUncommitted(queue)
            .forEach(skipped -> leave(sorted.sortKeyOf(skipped.getMessage()), skipped));
        return readToEnd(iterator); // It is handed those that were committed just before that.
      } finally {
        PageReaders.passTaken(reader);
      }
    }
  }

  /** A message in the journal that is newer than the unread pages overtook before a restart. */
  private void recoverOvertakers() {
    if (firstUnreadId == Long.MAX_VALUE) {
      return;
    }
    synchronized (queue) {
      for (MessageReference waiting : PriorityLists.copyOf(queue)) {
        if (!waiting.isPaged() && waiting.getMessageID() > firstUnreadId) {
          sorted.paged.overtakers.recover(waiting);
        }
      }
    }
  }

  /** False if the time ran out. */
  private boolean readToEnd(PageIterator iterator) {
    while (iterator.hasNext()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      PagedReference reference = iterator.next();
      SortKey sortKey = sorted.sortKeyOf(StoredMessages.toRead(reference.getMessage()));
      if (left.mayBypass(sortKey)
          && !PageReaders.isDueToReader(queue, reference)
          && sorted.paged.overtakers.charge(sortKey, reference.getMessage())) {
        taken.add(reference);
        iterator.remove();
      } else {
        leave(sortKey, reference);
      }
    }
    return true;
  }

  private void leave(SortKey sortKey, PagedReference reference) {
    left.added(sortKey, reference.getMessageID());
    if (inPageOrder) {
      sorted.paged.wentIn(sortKey, reference.getMessageID(), PagePositions.START);
    } else {
      sorted.paged.wentInOutOfOrder(sortKey, reference.getMessageID());
    }
  }
}
