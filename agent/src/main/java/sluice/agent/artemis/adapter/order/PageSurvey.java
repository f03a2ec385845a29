package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Field;
import java.util.concurrent.locks.Lock;
import org.apache.activemq.artemis.core.paging.cursor.PageIterator;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.runtime.Members;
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
  private static final Field DEPAGE_LOCK = Members.field(QueueImpl.class, "depageLock");
  private static final Field READER = Members.field(QueueImpl.class, "pageIterator");

  private PageSurvey() {}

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
    if (!sorted.paged.needsSurvey()) {
      depaging.unlock();
      return;
    }
    boolean complete = false;
    Backlog left = sorted.paged.newNotes();
    try {
      PageIterator reader = (PageIterator) Members.readOrNull(READER, queue);

      complete =
          reader == null
              || !queue.getPagingStore().isPaging()
              || survey(queue, sorted, reader, left);
    } finally {
      left.emptied();
      sorted.paged.endSurvey(complete);
      depaging.unlock();
    }
  }

  private static boolean survey(
      QueueImpl queue, SortedQueue sorted, PageIterator reader, Backlog left) {
    long deadline = System.nanoTime() + LONGEST_NANOS;
    synchronized (reader) {
      if (reader.hasNext()) {
        queue.addTail(reader.next(), false);
        reader.remove();
      }
      try (PageIterator scout = queue.getPageSubscription().iterator()) {
        while (scout.hasNext()) {
          if (System.nanoTime() - deadline > 0) {
            return false;
          }
          PagedReference reference = scout.next();
          Kind kind = sorted.kindOf(reference.getMessage());
          if (left.mayGoAround(kind)
              && !isDueToReader(queue, reference)
              && sorted.paged.charge(kind, reference.getMessage())) {
            queue.addTail(reference, false);
            scout.remove();
          } else {
            left.added(kind, reference.getMessageID());
            sorted.paged.wentIn(kind, reference.getMessageID());
          }
        }
      }
    }
    return true;
  }

  /**
   * A reader that passed a message before its commit is handed it afterwards, and does not check
   * whether it was taken.
   */
  private static boolean isDueToReader(QueueImpl queue, PagedReference reference) {
    long id = reference.getTransactionID();
    Object transaction =
        id < 0 ? null : Internals.serverOf(queue).getPagingManager().getTransaction(id);
    return transaction != null && (Boolean) Members.read(transaction, "useRedelivery");
  }
}
