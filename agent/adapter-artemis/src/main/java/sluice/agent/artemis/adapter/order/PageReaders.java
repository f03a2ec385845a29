package sluice.agent.artemis.adapter.order;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.core.paging.PageTransactionInfo;
import org.apache.activemq.artemis.core.paging.PagedMessage;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl;
import org.apache.activemq.artemis.core.paging.impl.PageTransactionInfoImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;

/** Gives access to the iterators that read a queue's page files: the broker's own, and Sluice's. */
final class PageReaders {
  private static final Field DEPAGE_LOCK = RequiredMembers.field(QueueImpl.class, "depageLock");
  private static final Field READER = RequiredMembers.field(QueueImpl.class, "pageIterator");
  private static final Field SKIPPED =
      RequiredMembers.field(PageTransactionInfoImpl.class, "lateDeliveries");

  private static final Field IS_DUE =
      RequiredMembers.field(PageTransactionInfoImpl.class, "useRedelivery");

  private static final @Nullable Field READ_COUNT =
      RequiredMembers.fieldOrNull(PageSubscriptionImpl.class, "deliveredCount");

  private PageReaders() {}

  static boolean isRoutedTo(PageSubscription subscription, PagedMessage message) {
    for (long queueId : message.getQueueIDs()) {
      if (queueId == subscription.getId()) {
        return true;
      }
    }
    return false;
  }

  /**
   * Counts a message that was taken without an iterator. Older releases would otherwise count it
   * both in the pages and in the queue.
   */
  static void countAsRead(PageSubscriptionImpl subscription) {
    if (READ_COUNT != null) {
      ((AtomicLong) RequiredMembers.read(READ_COUNT, subscription)).incrementAndGet();
    }
  }

  /** Null if the queue cannot page. */
  static @Nullable PageIterator brokersOwn(QueueImpl queue) {
    return (PageIterator) RequiredMembers.readOrNull(READER, queue);
  }

  /** The lock that the broker holds while it reads the pages. */
  static ReentrantLock lockOf(QueueImpl queue) {
    return (ReentrantLock) RequiredMembers.read(DEPAGE_LOCK, queue);
  }

  /**
   * Takes the next message from the broker's reader. It may have looked ahead at that one, and
   * would then deliver it even if another reader has taken it.
   */
  static void takeLookAhead(PageIterator reader, List<PagedReference> taken) {
    if (reader.hasNext()) {
      taken.add(reader.next());
      reader.remove();
    }
  }

  /** The message that the broker's reader will give next, if any. */
  static @Nullable PagedReference peek(PageIterator reader) {
    return reader.hasNext() ? lookedAheadAt(reader) : null;
  }

  /** As {@link #peek}, but null also if the reader has not looked yet. */
  static @Nullable PagedReference lookedAheadAt(PageIterator reader) {
    Field lookedAhead =
        RequiredMembers.field(
            reader.getClass(),
            PackagePrefixes.PAGING + "cursor.impl.PageSubscriptionImpl$CursorIterator#cachedNext");
    return (PagedReference) RequiredMembers.readOrNull(lookedAhead, reader);
  }

  /**
   * Moves the broker's reader past what was taken. If it stayed in a page whose messages are then
   * all acknowledged, the broker would forget them with the page, and the reader give them again.
   */
  static void passTaken(PageIterator reader) {
    PagedReference unused = peek(reader);
  }

  /**
   * Moves the iterator to a page. A page that is complete may have been deleted, so it starts at
   * the nearest before that.
   */
  static void skipTo(QueueImpl queue, PageIterator iterator, long page) {
    PagingStore store = queue.getPagingStore();
    long start = Math.min(page, store.getCurrentWritingPage());
    while (start > store.getFirstPage() && queue.getPageSubscription().isComplete(start)) {
      start--;
    }
    if (start > store.getFirstPage()) {
      PageCursors.OF_THIS_RELEASE.startAt(iterator, start);
    }
  }

  /** The messages of open transactions that some reader has passed, in the order of their ids. */
  static List<PagedReference> skippedAsUncommitted(QueueImpl queue) {
    List<Object> skipped = new ArrayList<>();
    for (Object transaction : pagingOf(queue).getTransactions().values()) {
      synchronized (transaction) {
        List<?> notes = (List<?>) RequiredMembers.readOrNull(SKIPPED, transaction);
        skipped.addAll(notes == null ? Collections.emptyList() : notes);
      }
    }
    return skipped.stream()
        .filter(
            note ->
                RequiredMembers.read(
                        note,
                        PackagePrefixes.PAGING
                            + "impl.PageTransactionInfoImpl$LateDelivery#subscription")
                    == queue.getPageSubscription())
        .map(note -> referenceAt(PageCursors.OF_THIS_RELEASE.placeIn(note), queue))
        .sorted(Comparator.comparingLong(PagedReference::getMessageID))
        .collect(Collectors.toList());
  }

  /** The messages that the reader passed before their commit, and has not given yet. */
  static List<PagedReference> passedBeforeCommit(QueueImpl queue, PageIterator reader) {
    // In this order, since a commit moves a message from the first to the second.
    List<PagedReference> passed = new ArrayList<>(skippedAsUncommitted(queue));
    Collection<?> handed = handedTo(reader);
    synchronized (handed) {
      handed.forEach(each -> passed.add(referenceAt(each, queue)));
    }
    return passed;
  }

  /** The message at a place, as {@link PageCursors} calls it. */
  static PagedReference referenceAt(Object place, QueueImpl queue) {
    return PageCursors.OF_THIS_RELEASE.referenceAt(place, queue.getPageSubscription());
  }

  /**
   * The places of those that were committed after the iterator passed them. Guarded by its own
   * monitor.
   */
  static Collection<?> handedTo(PageIterator iterator) {
    return (Collection<?>)
        RequiredMembers.read(
            iterator,
            PackagePrefixes.PAGING
                + "cursor.impl.PageSubscriptionImpl$CursorIterator#redeliveries");
  }

  /**
   * Whether the broker's reader will get the message in any case. A reader that passed a message
   * before its commit is handed it afterwards, and does not check whether it was taken.
   */
  static boolean isDueToReader(QueueImpl queue, PagedReference reference) {
    PageTransactionInfo transaction = transactionOf(queue, reference);
    return transaction != null && (Boolean) RequiredMembers.read(IS_DUE, transaction);
  }

  /**
   * Makes the transaction hand each of its messages to a reader that meets it, behind the others.
   */
  static void makeDueToReaders(PageTransactionInfo transaction) {
    synchronized (transaction) {
      RequiredMembers.write(IS_DUE, transaction, true);
    }
  }

  static boolean wasHandedAny(PageIterator reader) {
    Collection<?> handed = handedTo(reader);
    synchronized (handed) {
      return !handed.isEmpty();
    }
  }

  /** True also for a message that was sent without a transaction. */
  static boolean isCommitted(QueueImpl queue, PagedReference reference) {
    PageTransactionInfo transaction = transactionOf(queue, reference);
    return reference.getTransactionID() < 0 || (transaction != null && transaction.isCommit());
  }

  /** The broker counts a transaction that it does not know as rolled back. */
  static boolean wasRolledBack(QueueImpl queue, PagedReference reference) {
    PageTransactionInfo transaction = transactionOf(queue, reference);
    return reference.getTransactionID() >= 0 && (transaction == null || transaction.isRollback());
  }

  private static @Nullable PageTransactionInfo transactionOf(
      QueueImpl queue, PagedReference reference) {
    long id = reference.getTransactionID();
    return id < 0 ? null : pagingOf(queue).getTransaction(id);
  }

  private static PagingManager pagingOf(QueueImpl queue) {
    return BrokerInternals.serverOf(queue).getPagingManager();
  }
}
