package sluice.agent.artemis.adapter.order;

import org.apache.activemq.artemis.core.paging.PageTransactionInfo;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.ReleaseTraits;

/**
 * What differs between the two designs of the broker's cursors over page files. A <em>place</em> is
 * the broker's own note of one paged message: a reference since 2.24, and a position before.
 */
interface PageCursors {
  PageCursors OF_THIS_RELEASE =
      ReleaseTraits.HAS_PAGE_CACHES ? new PositionCursors() : new ReferenceCursors();

  /** The message's page and number, as {@link PagePositions} keeps them. */
  long positionOf(PagedReference reference);

  /** Makes an iterator that has not been used begin at that page. */
  void startAt(PageIterator iterator, long page);

  /** The place in a transaction's note that a reader has passed one of its messages. */
  Object placeIn(Object lateDelivery);

  PagedReference referenceAt(Object place, PageSubscription pages);

  /** Calls the transaction's method of this name. */
  boolean deliverAfterCommit(
      PageTransactionInfo transaction, PageIterator reader, PageSubscription pages, Object place)
      throws Throwable;

  /**
   * Reads one page from a position, and returns the first position that the visitor has not seen.
   */
  long read(QueueImpl queue, long position, PageVisitor visitor) throws Exception;
}
