package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.paging.impl.PageTransactionInfoImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.runtime.Members;
import sluice.agent.runtime.Peek;
import sluice.enforcement.order.Backlog;
import sluice.enforcement.order.Kind;

/**
 * Reads a queue's pages once, after a restart or a new policy. What may overtake is brought into
 * memory the way the broker does it, and the rest is noted.
 *
 * <p>The broker's own reader is stopped meanwhile, with nothing in hand, so that no message is
 * taken by both.
 */
final class PageSurvey {
  private static final long LONGEST_NANOS = SECONDS.toNanos(10);
  private static final int WRITTEN_WITHIN_MILLIS = 200;
  private static final Field DEPAGE_LOCK = Members.field(QueueImpl.class, "depageLock");
  private static final Field READER = Members.field(QueueImpl.class, "pageIterator");
  private static final Field SKIPPED =
      Members.field(PageTransactionInfoImpl.class, "lateDeliveries");

  private final QueueImpl queue;
  private final SortedQueue sorted;
  private final Backlog left;
  private final List<PagedReference> taken = new ArrayList<>();
  private final long deadline = System.nanoTime() + LONGEST_NANOS;

  private PageSurvey(QueueImpl queue, SortedQueue sorted) {
    this.queue = queue;
    this.sorted = sorted;
    left = sorted.paged.newNotes();
  }

  /** The caller holds none of the queue's locks but the one for delivering. */
  static void runIfNeeded(QueueImpl queue, SortedQueue sorted) throws InterruptedException {
    if (!sorted.paged.needsSurvey()
        || !Internals.serverOf(queue).isStarted()
        || Thread.holdsLock(queue)) {
      return;
    }
    Lock depaging = (Lock) Members.read(DEPAGE_LOCK, queue);
    if (!depaging.tryLock(LONGEST_NANOS, NANOSECONDS)) {
      sorted.paged.endSurvey(false);
      return;
    }
    try {
      if (sorted.paged.needsSurvey()) {
        new PageSurvey(queue, sorted).run();
      }
    } finally {
      depaging.unlock();
      queue.forceDelivery(); // The broker's reader gives up when it finds the lock taken.
    }
  }

  private void run() throws InterruptedException {
    boolean complete = false;
    try {
      PageIterator reader = (PageIterator) Members.readOrNull(READER, queue);
      complete = reader == null || !queue.getPagingStore().isPaging() || survey(reader);
    } finally {
      // Only now, since this can take the queue's monitor, which comes before the reader's.
      taken.forEach(reference -> queue.addTail(reference, false));
      left.emptied();
      sorted.paged.endSurvey(complete);
    }
  }

  private boolean survey(PageIterator reader) throws InterruptedException {
    awaitWrites();
    synchronized (reader) {
      if (reader.hasNext()) {
        taken.add(reader.next());
        reader.remove();
      }
      try (PageIterator scout = queue.getPageSubscription().iterator()) {
        if (!readToEnd(scout)) {
          return false;
        }
        noteUncommitted();
        return readToEnd(scout); // It is handed those that were committed just before that.
      }
    }
  }

  /** Newer versions write pages in the background. Other queues may keep that busy for good. */
  private void awaitWrites() throws InterruptedException {
    for (int waited = 0;
        waited < WRITTEN_WITHIN_MILLIS
            && Boolean.TRUE.equals(Peek.read(queue.getPagingStore(), "hasPendingIO()"));
        waited++) {
      MILLISECONDS.sleep(1);
    }
  }

  /** False if the time ran out. */
  private boolean readToEnd(PageIterator scout) {
    while (scout.hasNext()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      PagedReference reference = scout.next();
      Kind kind = sorted.kindOf(reference.getMessage());
      if (left.mayGoAround(kind)
          && !isDueToReader(reference)
          && sorted.paged.charge(kind, reference.getMessage())) {
        taken.add(reference);
        scout.remove();
      } else {
        leave(kind, reference);
      }
    }
    return true;
  }

  /** A reader skips the messages of an open transaction, and leaves a note of each with that. */
  private void noteUncommitted() {
    List<Object> skipped = new ArrayList<>();
    for (Object transaction : pagingManager().getTransactions().values()) {
      synchronized (transaction) {
        List<?> notes = (List<?>) Members.readOrNull(SKIPPED, transaction);
        skipped.addAll(notes == null ? Collections.emptyList() : notes);
      }
    }
    for (Object note : skipped) {
      if (Members.read(note, "subscription") == queue.getPageSubscription()) {
        PagedReference reference = (PagedReference) Members.read(note, "pagedReference");
        leave(sorted.kindOf(reference.getMessage()), reference);
      }
    }
  }

  private void leave(Kind kind, PagedReference reference) {
    left.added(kind, reference.getMessageID());
    sorted.paged.wentIn(kind, reference.getMessageID());
  }

  private PagingManager pagingManager() {
    return Internals.serverOf(queue).getPagingManager();
  }

  /**
   * A reader that passed a message before its commit is handed it afterwards, and does not check
   * whether it was taken.
   */
  private boolean isDueToReader(PagedReference reference) {
    long id = reference.getTransactionID();
    Object transaction = id < 0 ? null : pagingManager().getTransaction(id);
    return transaction != null && (Boolean) Members.read(transaction, "useRedelivery");
  }
}
