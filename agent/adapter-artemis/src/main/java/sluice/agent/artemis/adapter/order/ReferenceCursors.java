package sluice.agent.artemis.adapter.order;

import org.apache.activemq.artemis.core.paging.PageTransactionInfo;
import org.apache.activemq.artemis.core.paging.PagedMessage;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/** The page cursors since 2.24, in which a paged message knows its own page and number. */
@ForReleases(since = "2.24")
final class ReferenceCursors implements PageCursors {
  @Override
  public long positionOf(PagedReference reference) {
    PagedMessage message = reference.getPagedMessage();
    return PagePositions.of(message.getPageNumber(), message.getMessageNumber());
  }

  @Override
  public void startAt(PageIterator iterator, long page) {
    RequiredMembers.call(
        RequiredMembers.method(
            iterator.getClass(),
            PackagePrefixes.PAGING + "cursor.impl.PageSubscriptionImpl$CursorIterator#initPage()"),
        iterator,
        page);
  }

  @Override
  public Object placeIn(Object lateDelivery) {
    return RequiredMembers.read(
        lateDelivery,
        PackagePrefixes.PAGING + "impl.PageTransactionInfoImpl$LateDelivery#pagedReference");
  }

  @Override
  public PagedReference referenceAt(Object place, PageSubscription pages) {
    return (PagedReference) place;
  }

  @Override
  public boolean deliverAfterCommit(
      PageTransactionInfo transaction, PageIterator reader, PageSubscription pages, Object place) {
    return transaction.deliverAfterCommit(reader, pages, (PagedReference) place);
  }

  @Override
  public long read(QueueImpl queue, long position, PageVisitor visitor) throws Exception {
    return PageFile.read(queue, position, visitor);
  }
}
