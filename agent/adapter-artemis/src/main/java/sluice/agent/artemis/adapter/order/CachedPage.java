package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import org.apache.activemq.artemis.core.paging.PagedMessage;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.PageCursorProvider;
import org.apache.activemq.artemis.core.paging.cursor.PagePosition;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.paging.cursor.impl.PagePositionImpl;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl.PageCursorInfo;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;

/**
 * Reads one queue's unread messages from one page, as {@link PageFile} does, on a release with page
 * caches. A page that is not in memory gets a cache that streams its file for this reader alone.
 */
@ForReleases(since = "2.16", before = "2.24")
final class CachedPage {
  private static final Method CACHE_OF =
      RequiredMembers.method(PageCursorProvider.class, "getPageCache");
  private static final Method NEW_REFERENCE =
      RequiredMembers.method(PageCursorProvider.class, "newReference");

  private static final String CACHE = PackagePrefixes.PAGING + "cursor.PageCache";
  private static final Method COUNT =
      RequiredMembers.method(CACHE_OF.getReturnType(), CACHE + "#getNumberOfMessages()");
  private static final Method MESSAGE_AT =
      RequiredMembers.method(CACHE_OF.getReturnType(), CACHE + "#getMessage()");
  private static final Method CLOSE =
      RequiredMembers.method(CACHE_OF.getReturnType(), CACHE + "#close()");

  private static final Method WAS_READ = RequiredMembers.method(PageCursorInfo.class, "isRemoved");
  private static final Method MARK_AS_READ = RequiredMembers.method(PageCursorInfo.class, "remove");
  private static final Method WAS_ACKNOWLEDGED =
      RequiredMembers.method(PageCursorInfo.class, "isAck");
  private static final Field OFFSET = RequiredMembers.field(PagePositionImpl.class, "fileOffset");

  private final PageSubscriptionImpl subscription;
  private final long page;
  private final Object cache;
  private final PageVisitor visitor;

  private CachedPage(
      PageSubscriptionImpl subscription, long page, Object cache, PageVisitor visitor) {
    this.subscription = subscription;
    this.page = page;
    this.cache = cache;
    this.visitor = visitor;
  }

  /** Reads from a position, and returns the first position that the visitor has not seen. */
  static long read(QueueImpl queue, long position, PageVisitor visitor) {
    PageSubscriptionImpl subscription = (PageSubscriptionImpl) queue.getPageSubscription();
    PagingStore store = queue.getPagingStore();
    long page = PagePositions.pageAt(position);
    boolean isClosed = page < store.getCurrentWritingPage();
    // A page that is complete may be deleted at any moment.
    Object cache =
        isClosed && subscription.isComplete(page)
            ? null
            : RequiredMembers.call(CACHE_OF, store.getCursorProvider(), page);
    if (cache == null) {
      return isClosed ? PagePositions.of(page + 1, 0) : position;
    }
    try {
      int count = (Integer) requireNonNull(RequiredMembers.call(COUNT, cache));
      int next = new CachedPage(subscription, page, cache, visitor).readOn((int) position, count);
      return isClosed && next >= count
          ? PagePositions.of(page + 1, 0)
          : PagePositions.of(page, next);
    } finally {
      // The other caches are the broker's. It would take a closed one's page for complete.
      if (cache.getClass().getSimpleName().equals("PageReader")) {
        RequiredMembers.call(CLOSE, cache);
      }
    }
  }

  /** Returns the number of the first message that the visitor has not seen. */
  private int readOn(int first, int count) {
    // Only a cache that streams has this method. It would otherwise open its file for each message.
    OptionalMembers.read(cache, "openPage()");
    PageCursorInfo marks = subscription.getPageInfo(page);
    int number = first;
    for (Object offset = null; marks != null && number < count && visitor.wantsMore(); number++) {
      PagePosition position = new PagePositionImpl(page, number);
      if (offset != null) {
        // Or a reference would search the file from its start when it reads its message again.
        RequiredMembers.write(OFFSET, position, offset);
      }
      PagedMessage message = (PagedMessage) RequiredMembers.call(MESSAGE_AT, cache, position);
      if (message == null) {
        break;
      }
      offset = OptionalMembers.read(cache, "page", "readProcessedBytes");
      if (PageReaders.isRoutedTo(subscription, message) && isUnread(position, marks)) {
        offer(message, position, marks);
      }
    }
    return number;
  }

  private static boolean isUnread(PagePosition position, PageCursorInfo marks) {
    return Boolean.FALSE.equals(RequiredMembers.call(WAS_READ, marks, position))
        && Boolean.FALSE.equals(RequiredMembers.call(WAS_ACKNOWLEDGED, marks, position));
  }

  private void offer(PagedMessage message, PagePosition position, PageCursorInfo marks) {
    Object reference =
        RequiredMembers.call(
            NEW_REFERENCE,
            subscription.getPagingStore().getCursorProvider(),
            position,
            message,
            subscription);
    if (visitor.takes((PagedReference) requireNonNull(reference))) {
      RequiredMembers.call(MARK_AS_READ, marks, position);
      PageReaders.countAsRead(subscription);
    }
  }
}
