package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.order.SortKey;

/**
 * Searches all of a queue for messages to drop: its lists in memory, and then its page files. Used
 * under the queue's monitor.
 */
final class UnscannedQueue implements UnscannedMessages<QueuedMessage> {
  /** The queue and its address wait for a search of the pages. The next drop scan reads on. */
  private static final long LONGEST_SEARCH_NANOS = MILLISECONDS.toNanos(100);

  /** The next search starts a page back, so fewer would make no progress. */
  private static final int FEWEST_PAGES = 3;

  /** By level, those that were taken but are still in the lists. */
  final Map<Integer, Set<MessageReference>> takenInMemory = new HashMap<>();

  /** These never were in the lists, and the broker's reader will pass them by. */
  final Set<MessageReference> takenFromPages = Collections.newSetFromMap(new IdentityHashMap<>());

  private final QueueImpl queue;
  private final AddressResolver addresses;
  private final PageBookmarks bookmarks;
  private final boolean isSorted;

  /** The broker's reader of pages cannot start while the queue's monitor is held. */
  private final boolean readerIsIdle;

  /** Puts all that has been added to the queue into its lists. */
  UnscannedQueue(QueueImpl queue, AddressResolver addresses, PageBookmarks bookmarks) {
    this.bookmarks = bookmarks;
    this.queue = queue;
    this.addresses = addresses;
    readerIsIdle = !PageReaders.lockOf(queue).isLocked();
    PriorityLists.listArrivals(queue);
    SortedQueue sorted = SortedQueue.find(queue);
    isSorted = sorted != null && sorted.wasActive();
  }

  @Override
  public boolean offerTo(Search<QueuedMessage> search) {
    for (int level = (isSorted ? search.belowLevel() : SortKey.LEVELS) - 1; level >= 0; level--) {
      try (LinkedListIterator<MessageReference> each = PriorityLists.at(queue, level).iterator()) {
        while (search.wantsMore() && each.hasNext()) {
          MessageReference reference = each.next();
          if (search.takes(
              new QueuedMessage(reference, QueuedMessage.toRead(reference), addresses, level))) {
            takenInMemory
                .computeIfAbsent(
                    level, unused -> Collections.newSetFromMap(new IdentityHashMap<>()))
                .add(reference);
          }
        }
      }
    }
    return !search.wantsMore() || offerPages(search);
  }

  @Override
  public long mostBytes() {
    return queue.getPersistentSize();
  }

  private boolean offerPages(Search<QueuedMessage> search) {
    PageIterator reader = PageReaders.brokersOwn(queue);
    if (reader == null || !queue.getPagingStore().isPaging()) {
      return true;
    }
    if (!readerIsIdle) {
      return false;
    }
    try (PageIterator iterator = queue.getPageSubscription().iterator()) {
      synchronized (reader) {
        PageReaders.skipTo(queue, iterator, bookmarks.startOf(search.target()));
        int matchesInMemory = search.matches();
        long passed = 0;
        long deadline = System.nanoTime() + LONGEST_SEARCH_NANOS;
        long firstPage = -1;
        boolean finished = true;
        while (search.wantsMore() && iterator.hasNext()) {
          PagedReference reference = iterator.next();
          long page = PagePositions.pageAt(PagePositions.of(reference));
          firstPage = firstPage < 0 ? page : firstPage;
          if (page - firstPage >= FEWEST_PAGES && System.nanoTime() - deadline > 0) {
            finished = false;
            break;
          }
          if (search.matches() == matchesInMemory) {
            passed = page;
          }
          if (search.takes(new QueuedMessage(reference, reference.getMessage(), addresses, 0))) {
            iterator.remove();
            withdraw(reader, reference.getMessageID());
            takenFromPages.add(reference);
          }
        }
        bookmarks.reached(search.target(), passed, finished);
        return finished;
      }
    }
  }

  /**
   * Keeps the broker's reader from delivering a message that was taken. The reader does not check
   * whether a message was taken if it has looked ahead at it, or was handed it after a late commit.
   */
  private void withdraw(PageIterator reader, long messageId) {
    PagedReference next = PageReaders.lookedAheadAt(reader);
    if (next != null && next.getMessageID() == messageId) {
      reader.next();
    }
    Collection<?> handed = PageReaders.handedTo(reader);
    synchronized (handed) {
      handed.removeIf(each -> PageReaders.referenceAt(each, queue).getMessageID() == messageId);
    }
  }
}
