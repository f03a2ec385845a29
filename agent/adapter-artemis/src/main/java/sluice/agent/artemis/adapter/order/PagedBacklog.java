package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;

/**
 * Tracks what one queue has in page files, and which of its messages are in memory because they
 * bypassed those. Its monitor is taken after that of {@link SortedQueue}.
 */
final class PagedBacklog {
  final ArrivalOrder arrivalOrder = new ArrivalOrder();
  final Overtakers overtakers;
  final PagePositions positions;

  private final MemoryLease lease;
  private final QueueSorter sorter;
  private final BacklogIndex sortKeys;

  /**
   * The paged messages that may be read after the last one with their sort key, as after a late
   * commit.
   */
  private final BacklogIndex outOfOrder;

  private final Map<Long, UncommittedSortKeys> byTransaction = new HashMap<>();

  /** Not null while a page scan is due; a new one for each time that the queue is sorted. */
  private volatile @Nullable PendingWrites writesBeforeScan;

  /** Rises with each message that is paged; 0 while there is nothing to forget. */
  private volatile long changes;

  PagedBacklog(MemoryLease lease, RankAssigner ranks, QueueSorter sorter) {
    this.lease = lease;
    this.sorter = sorter;
    sortKeys = sorter.newBacklogIndex(lease);
    outOfOrder = sorter.newBacklogIndex(lease);
    positions = new PagePositions(sorter, sortKeys);
    overtakers = new Overtakers(lease, ranks, sorter);
  }

  boolean needsScan() {
    return writesBeforeScan != null;
  }

  @Nullable PendingWrites writesBeforeScan() {
    return writesBeforeScan;
  }

  synchronized void becomeUnknown() {
    forget();
    sortKeys.holdsUnknown();
    writesBeforeScan = new PendingWrites();
  }

  /**
   * Returns an index in which a page scan records what it leaves in the pages. It must be emptied
   * afterwards.
   */
  BacklogIndex newIndex() {
    return sorter.newBacklogIndex(lease);
  }

  /**
   * Ends a page scan. The scan does not count if the queue was sorted again meanwhile, which erased
   * its records.
   */
  synchronized void endScan(PendingWrites beganAfter, boolean complete) {
    if (beganAfter != writesBeforeScan) {
      return;
    }
    if (complete) {
      sortKeys.holdsOnlyKnown();
    }
    changes++;
    writesBeforeScan = null;
  }

  /**
   * Whether the message may bypass the pages and stay in memory; if so it is charged until {@link
   * #release}.
   */
  synchronized boolean bypasses(
      SortKey sortKey, Message message, @Nullable Transaction transaction) {
    UncommittedSortKeys own = transaction == null ? null : byTransaction.get(transaction.getID());
    return !needsScan()
        && sortKeys.mayBypass(sortKey)
        && outOfOrder.mayBypass(sortKey)
        && (own == null || own.mayBypass(sortKey))
        && overtakers.charge(sortKey, message);
  }

  void release(long messageId) {
    if (overtakers.release(messageId)) {
      arrivalOrder.stopExpecting(messageId);
    }
  }

  /** Records a paged message, and a position in the pages that is not after the message's own. */
  synchronized void wentIn(SortKey sortKey, long messageId, long position) {
    positions.wentIn(sortKey, position);
    sortKeys.added(sortKey, messageId);
    changes++;
  }

  /** See {@link PagePositions#positionOf}. Under this monitor, it sees no half-recorded message. */
  synchronized long positionOf(SortKey key) {
    return positions.positionOf(key);
  }

  synchronized void wentInOutOfOrder(SortKey sortKey, long messageId) {
    positions.wentIn(sortKey, PagePositions.START);
    outOfOrder.added(sortKeys.standingOf(sortKey), messageId);
    changes++;
  }

  /**
   * Records a message that an open transaction has paged. True for the transaction's first, after
   * which the caller must say when it has {@link #ended}.
   */
  synchronized boolean awaitsCommit(SortKey sortKey, long messageId, Transaction transaction) {
    boolean first = !byTransaction.containsKey(transaction.getID());
    byTransaction
        .computeIfAbsent(transaction.getID(), id -> new UncommittedSortKeys(lease, newIndex()))
        .added(sortKeys.standingOf(sortKey), messageId);
    return first;
  }

  synchronized void ended(Transaction transaction, boolean committed) {
    UncommittedSortKeys paged = byTransaction.remove(transaction.getID());
    if (paged == null) {
      return;
    }
    if (committed) {
      paged.copyTo(outOfOrder);
      changes++;
    } else {
      paged.rollBackIn(sortKeys);
    }
    paged.close();
  }

  /**
   * Records a message that was read into memory but is still in the pages. If a later one with its
   * sort key is recorded already, that record stays.
   */
  synchronized void isStillIn(SortKey sortKey, long messageId) {
    sortKeys.addedEarlier(sortKey, messageId);
    changes++;
  }

  /** Called before {@link #release}, which forgets whether the message was read out of turn. */
  void cameOut(SortKey sortKey, long messageId) {
    if (!sortKey.isPlain() && overtakers.contains(messageId)) {
      sortKeys.removedEarly(sortKey, messageId);
      outOfOrder.removedEarly(sortKey, messageId);
    } else {
      sortKeys.removed(sortKey, messageId);
      outOfOrder.removed(sortKey, messageId);
    }
  }

  /**
   * Clears the records once the address has stopped paging. The store is asked outside this
   * monitor, so its answer counts only if nothing was paged meanwhile.
   */
  void forgetIfNotPaging(@Nullable PagingStore store) {
    long before = changes;
    if (before != 0 && store != null && !store.isPaging()) {
      synchronized (this) {
        if (changes == before) {
          forget();
          changes = 0;
        }
      }
    }
  }

  private void forget() {
    positions.clear();
    sortKeys.emptied();
    outOfOrder.emptied();
    byTransaction.values().forEach(UncommittedSortKeys::close);
    byTransaction.clear();
  }
}
