package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.activemq.artemis.core.paging.PageTransactionInfo;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagePosition;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.paging.cursor.impl.PagePositionImpl;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/**
 * The page cursors before 2.24. They keep positions, and a reference reads its message through a
 * page cache again whenever that has been garbage-collected.
 */
@ForReleases(since = "2.16", before = "2.24")
final class PositionCursors implements PageCursors {
  private static final String ITERATOR =
      PackagePrefixes.PAGING + "cursor.impl.PageSubscriptionImpl$CursorIterator";
  private static final Method REFERENCE_AT =
      RequiredMembers.method(PageSubscriptionImpl.class, "getReference");
  private static final MethodHandle DELIVER_AFTER_COMMIT =
      RequiredMembers.handle(
          PageTransactionInfo.class,
          "deliverAfterCommit",
          PageIterator.class,
          PageSubscription.class,
          PagePosition.class);

  /** Stands for a message's offset in its file, which the broker then searches for. */
  private static final int UNKNOWN_OFFSET = -1;

  @Override
  public long positionOf(PagedReference reference) {
    PagePosition position = reference.getPosition();
    return PagePositions.of(position.getPageNr(), position.getMessageNr());
  }

  @Override
  public void startAt(PageIterator iterator, long page) {
    Field last = RequiredMembers.field(iterator.getClass(), ITERATOR + "#position");
    try {
      Constructor<?> withOffset =
          last.getType().getDeclaredConstructor(int.class, PagePosition.class);
      withOffset.setAccessible(true);
      last.set(iterator, withOffset.newInstance(UNKNOWN_OFFSET, new PagePositionImpl(page, -1)));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  @Override
  public Object placeIn(Object lateDelivery) {
    return RequiredMembers.read(
        lateDelivery,
        PackagePrefixes.PAGING + "impl.PageTransactionInfoImpl$LateDelivery#pagePosition");
  }

  @Override
  public PagedReference referenceAt(Object place, PageSubscription pages) {
    return (PagedReference) requireNonNull(RequiredMembers.call(REFERENCE_AT, pages, place));
  }

  @Override
  public boolean deliverAfterCommit(
      PageTransactionInfo transaction, PageIterator reader, PageSubscription pages, Object place)
      throws Throwable {
    return (boolean)
        DELIVER_AFTER_COMMIT.invokeExact(transaction, reader, pages, (PagePosition) place);
  }

  @Override
  public long read(QueueImpl queue, long position, PageVisitor visitor) {
    return CachedPage.read(queue, position, visitor);
  }
}
