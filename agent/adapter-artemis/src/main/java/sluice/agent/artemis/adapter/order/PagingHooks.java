package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.PageSubscription;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.RouteContextList;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.core.transaction.TransactionOperationAbstract;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.reflect.SideTable;
import sluice.spi.order.SortKey;

/**
 * Hooks that let a message bypass paging if it may overtake the paged backlog. While an address
 * pages, such a message is stored in the journal instead, as it would be with memory to spare. That
 * is one decision for all of the address's queues, so each must agree.
 */
public final class PagingHooks {
  private static final long CLEAN_UP_SECONDS = 5;
  private static final long WRITER_LOCK_MILLIS = 500;
  private static final long WRITE_MILLIS = 2000;

  /** For a message of which it is not known in which page it is. */
  private static final long ANY_PAGE = 0;

  private static final SideTable<PagingStore, Lock> WRITERS = new SideTable<>();

  /** Rises each time that any queue has been sorted, which erases its records of the pages. */
  static final AtomicLong SORTS = new AtomicLong();

  private PagingHooks() {}

  /**
   * Deleting a queue starts a clean-up of its pages, and 2.31 stops with an I/O error if the
   * address is deleted during that. Messages that bypassed the pages leave more to clean up, so
   * this waits for it.
   */
  public static void destroyAndSettle(PageSubscription pages, QueueImpl queue) throws Exception {
    pages.destroy();
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted != null && sorted.paged.overtakers.everAny()) {
        CountDownLatch settled = new CountDownLatch(1);
        pages.getPagingStore().getExecutor().execute(settled::countDown);
        settled.await(CLEAN_UP_SECONDS, SECONDS);
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("deleting a sorted queue", fault);
    }
  }

  public static boolean addToPage(
      StorageManager storage,
      PagingStore store,
      Message message,
      @Nullable Transaction transaction,
      RouteContextList targets)
      throws Exception {
    long sortsBefore = SORTS.get();
    boolean mayOvertake =
        RUNTIME.features().sorts()
            && store.getAddressFullMessagePolicy() == AddressFullMessagePolicy.PAGE;
    boolean paged =
        mayOvertake
            ? pageUnlessItOvertakes(storage, store, message, transaction, targets)
            : storage.addToPage(store, message, transaction, targets);
    if (paged && SORTS.get() != sortsBefore) {
      notePaged(message, transaction, targets, false, ANY_PAGE); // A page scan may have missed it.
    }
    return paged;
  }

  private static boolean pageUnlessItOvertakes(
      StorageManager storage,
      PagingStore store,
      Message message,
      @Nullable Transaction transaction,
      RouteContextList targets)
      throws Exception {
    boolean paging = store.isPaging();
    boolean wouldBeFull = false;
    try {
      if (!store.isPageFull()) {
        wouldBeFull = paging && ReleaseTraits.HAS_PAGE_LIMITS && wouldBeFull(store, targets);
        if (!wouldBeFull && staysInMemory(paging, message, transaction, targets)) {
          return false;
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
    if (wouldBeFull) {
      PageLimits.refuse(store, message);
      return true;
    }
    if (!paging) {
      boolean paged = storage.addToPage(store, message, transaction, targets);
      if (paged) {
        holdBehindJournal(storage, message, targets);
        notePaged(message, transaction, targets, true, ANY_PAGE);
      }
      return paged;
    }
    holdBehindJournal(storage, message, targets);
    Lock writing = lockForWriting(store);
    try {
      // Beforehand, since it may come out again at once.
      notePaged(message, transaction, targets, true, store.getCurrentWritingPage());
      return storage.addToPage(store, message, transaction, targets);
    } finally {
      if (writing != null) {
        writing.unlock();
      }
    }
  }

  private static void holdBehindJournal(
      StorageManager storage, Message message, RouteContextList targets) {
    try {
      for (int i = 0; i < count(targets); i++) {
        Queue queue = target(targets, i);
        SortedQueue sorted = SortedQueue.find(queue);
        if (sorted != null && sorted.wasActive()) {
          JournalWait.begin(storage, (QueueImpl) queue, sorted, message.getMessageID());
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  private static boolean wouldBeFull(PagingStore store, RouteContextList targets) {
    for (int i = 0; i < count(targets); i++) {
      if (PageLimits.wouldBeFull(store, target(targets, i))) {
        return true;
      }
    }
    return false;
  }

  /**
   * Takes the store's writer lock, so that the last message recorded for a sort key is also the
   * last in the pages. Null if the wait was too long, since the other writer may need a lock of the
   * broker's that this thread holds.
   */
  private static @Nullable Lock lockForWriting(PagingStore store) {
    try {
      Lock known = WRITERS.get(store);
      Lock lock = known != null ? known : WRITERS.put(store, null, new ReentrantLock());
      return lock.tryLock(WRITER_LOCK_MILLIS, MILLISECONDS) ? lock : null;
    } catch (InterruptedException forTheBroker) {
      Thread.currentThread().interrupt();
      return null;
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
      return null;
    }
  }

  /**
   * Whether all of the message's queues let it bypass the pages. Also asked just before paging
   * starts, or an urgent message could be the first one paged and hold up all that follow.
   */
  private static boolean staysInMemory(
      boolean paging, Message message, @Nullable Transaction transaction, RouteContextList targets)
      throws Exception {
    int count = count(targets);
    List<PagedBacklog> charged = paging ? new ArrayList<>(count) : Collections.emptyList();
    int agreed = 0;
    try {
      while (agreed < count
          && agrees(target(targets, agreed), paging, message, transaction, charged)) {
        agreed++;
      }
    } finally {
      if (agreed < count) {
        charged.forEach(backlog -> backlog.release(message.getMessageID()));
      }
    }
    if (count == 0 || agreed < count) {
      return false;
    }
    long id = message.getMessageID();
    Runnable expect =
        () -> {
          for (PagedBacklog backlog : charged) {
            backlog.overtakers.committed(id);
            if (!message.hasScheduledDeliveryTime()) {
              backlog.arrivalOrder.expect(id);
            }
          }
        };
    if (transaction == null) {
      expect.run();
    } else if (paging) {
      transaction.addOperation(
          new TransactionOperationAbstract() {
            @Override
            public void beforeCommit(Transaction committing) {
              expect.run();
            }

            @Override
            public void afterRollback(Transaction rolledBack) {
              charged.forEach(backlog -> backlog.release(id));
            }
          });
    }
    return true;
  }

  private static boolean agrees(
      Queue queue,
      boolean paging,
      Message message,
      @Nullable Transaction transaction,
      List<PagedBacklog> charged)
      throws Exception {
    SortedQueue sorted = SortedQueue.of(queue);
    if (sorted != null
        && (!sorted.isInOrder((QueueImpl) queue)
            || (sorted.wasActive() && sorted.paged.needsScan()))
        && isMovedByAQueue()) {
      queue.deliverAsync(); // It catches up on its own executor.
      return false;
    }
    if (sorted == null || !sorted.isActive((QueueImpl) queue)) {
      return false;
    }
    PagingManager manager = BrokerInternals.serverOf((QueueImpl) queue).getPagingManager();
    if (manager.isDiskFull()) {
      return false;
    }
    PageScan.runIfNeeded((QueueImpl) queue, sorted, WRITE_MILLIS);
    SortKey sortKey = sorted.sortKeyOf(message);
    if (!paging || !sortKey.canOvertake) {
      return sortKey.canOvertake;
    }
    return StoreLimits.hasMemoryToSpare(manager)
        && sorted.paged.bypasses(sortKey, message, transaction)
        && charged.add(sorted.paged);
  }

  /**
   * Whether the send comes from a queue that dead-letters, expires or moves a message. That queue
   * holds its own monitor, so taking the target's could deadlock. Asked only until the target has
   * caught up with a new policy.
   */
  private static boolean isMovedByAQueue() {
    return Stream.of(Thread.currentThread().getStackTrace())
        .anyMatch(frame -> frame.getClassName().equals(QueueImpl.class.getName()));
  }

  private static void notePaged(
      Message message,
      @Nullable Transaction transaction,
      RouteContextList targets,
      boolean inOrder,
      long fromPage) {
    try {
      for (int i = 0; i < count(targets); i++) {
        SortedQueue sorted = SortedQueue.find(target(targets, i));
        if (sorted != null && sorted.wasActive()) {
          SortKey sortKey = sorted.sortKeyOf(message);
          if (inOrder) {
            sorted.paged.wentIn(sortKey, message.getMessageID(), PagePositions.of(fromPage, 0));
          } else {
            sorted.paged.wentInOutOfOrder(sortKey, message.getMessageID());
          }
          if (transaction != null
              && sortKey.leavesMark()
              && sorted.paged.awaitsCommit(sortKey, message.getMessageID(), transaction)) {
            tellOfEnd(transaction, sorted.paged);
          }
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
    }
  }

  private static void tellOfEnd(Transaction transaction, PagedBacklog backlog) {
    transaction.addOperation(
        new TransactionOperationAbstract() {
          @Override
          public void afterCommit(Transaction committed) {
            backlog.ended(transaction, true);
          }

          @Override
          public void afterRollback(Transaction rolledBack) {
            backlog.ended(transaction, false);
          }
        });
  }

  private static int count(RouteContextList targets) {
    return targets.getNumberOfDurableQueues() + targets.getNumberOfNonDurableQueues();
  }

  private static Queue target(RouteContextList targets, int index) {
    int durable = targets.getNumberOfDurableQueues();
    return index < durable
        ? targets.getDurableQueues().get(index)
        : targets.getNonDurableQueues().get(index - durable);
  }
}
