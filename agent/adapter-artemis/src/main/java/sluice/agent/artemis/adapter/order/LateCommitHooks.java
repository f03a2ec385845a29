package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.core.paging.PageTransactionInfo;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;

/**
 * A hook that keeps a sorted queue's paged messages in the order of their commits.
 *
 * <p>The broker's page reader passes a message whose transaction is open, and is handed it at the
 * commit. It looks for such messages before it reads the next one. If both commits fall between
 * that look and the read, the later message comes first. A bridge sends each message in a
 * transaction of its own, so it meets this often.
 */
public final class LateCommitHooks {
  private LateCommitHooks() {}

  /** Whether the reader must pass the message now, and will be handed it later. */
  public static boolean defers(
      PageTransactionInfo transaction,
      PageIterator reader,
      PageSubscription pages,
      Object place,
      PageIterator self)
      throws Throwable {
    PageCursors cursors = PageCursors.OF_THIS_RELEASE;
    return cursors.deliverAfterCommit(transaction, reader, pages, place)
        || (putsBehindEarlierCommits(transaction, reader, pages)
            && cursors.deliverAfterCommit(transaction, reader, pages, place));
  }

  private static boolean putsBehindEarlierCommits(
      PageTransactionInfo transaction, PageIterator reader, PageSubscription pages) {
    try {
      SortedQueue sorted = SortedQueue.find(pages.getQueue());
      if (sorted == null
          || !sorted.wasActive()
          || !reader.equals(PageReaders.brokersOwn((QueueImpl) pages.getQueue()))
          || !PageReaders.wasHandedAny(reader)) {
        return false;
      }
      PageReaders.makeDueToReaders(transaction);
      return true;
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
      return false;
    }
  }
}
