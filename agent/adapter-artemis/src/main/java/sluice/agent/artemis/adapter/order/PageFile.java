package sluice.agent.artemis.adapter.order;

import java.lang.reflect.Field;
import org.apache.activemq.artemis.core.io.SequentialFileFactory;
import org.apache.activemq.artemis.core.paging.PagedMessage;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.PagedReferenceImpl;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl.PageCursorInfo;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.paging.impl.PageReadWriter;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/**
 * Reads one queue's unread messages from one page file, one at a time. The broker's own iterators
 * decode a whole page at once, which for small messages takes six times the file's size in heap.
 */
@ForReleases(since = "2.24")
final class PageFile {
  private static final Field FILES = RequiredMembers.field(Page.class, "fileFactory");
  private static final Field COUNT =
      RequiredMembers.field(PageCursorInfo.class, "numberOfMessages");

  private final QueueImpl queue;
  private final PageSubscriptionImpl subscription;
  private final long page;
  private final int firstNumber;
  private final PageVisitor visitor;

  /** The broker's record of which messages were read; null while none was. */
  private @Nullable PageCursorInfo marks;

  private int number = -1;
  private int nextUnseen;

  private PageFile(QueueImpl queue, long page, int firstNumber, PageVisitor visitor) {
    this.queue = queue;
    this.subscription = (PageSubscriptionImpl) queue.getPageSubscription();
    this.page = page;
    this.firstNumber = firstNumber;
    this.visitor = visitor;
    marks = subscription.locatePageInfo(page);
    nextUnseen = firstNumber;
  }

  /** Reads from a position, and returns the first position that the visitor has not seen. */
  static long read(QueueImpl queue, long position, PageVisitor visitor) throws Exception {
    return new PageFile(queue, PagePositions.pageAt(position), (int) position, visitor).readOn();
  }

  private long readOn() throws Exception {
    PagingStore store = queue.getPagingStore();
    boolean isClosed = page < store.getCurrentWritingPage();
    int count = 0;
    Page file = store.newPageObject(page);
    if (file.getFile().exists() && file.open(false)) {
      try {
        count =
            PageReadWriter.readFromSequentialFile(
                BrokerInternals.serverOf(queue).getStorageManager(),
                store.getStoreName(),
                (SequentialFileFactory) RequiredMembers.read(FILES, file),
                file.getFile(),
                page,
                this::offer,
                record -> skipsNext(),
                null,
                null);
      } finally {
        file.getFile().close(false, false);
      }
    }
    if (isClosed
        && marks != null
        && count > 0
        && (Integer) RequiredMembers.read(COUNT, marks) < 0) {
      // Or the first acknowledgement would make the broker decode the whole page to count it.
      RequiredMembers.write(COUNT, marks, count);
    }
    return isClosed && nextUnseen >= count
        ? PagePositions.of(page + 1, 0)
        : PagePositions.of(page, nextUnseen);
  }

  private boolean skipsNext() {
    if (++number < firstNumber || number > nextUnseen || !visitor.wantsMore()) {
      return true;
    }
    nextUnseen = number + 1;
    return marks != null && (marks.isRemoved(number) || marks.isAck(number));
  }

  private void offer(PagedMessage message) {
    message.setPageNumber(page).setMessageNumber(number);
    if (PageReaders.isRoutedTo(subscription, message)
        && visitor.takes(new PagedReferenceImpl(message, subscription))) {
      marks = subscription.getPageInfo(page);
      marks.remove(number);
      PageReaders.countAsRead(subscription);
    }
  }
}
