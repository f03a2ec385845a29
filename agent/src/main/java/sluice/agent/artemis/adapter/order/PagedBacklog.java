package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Sorter;
import sluice.enforcement.order.Backlog;
import sluice.enforcement.order.Kind;
import sluice.enforcement.order.Ranking;
import sluice.enforcement.order.Room;

/**
 * What one queue has in page files, and which of its messages are in memory because they went
 * around those. Its monitor is taken after the sorted queue's.
 */
final class PagedBacklog {
  final Stragglers stragglers = new Stragglers();
  final Overtakers overtakers;

  private final Room.Lease lease;
  private final Backlog kinds;

  /** Those that may come out after the last of their kind in the pages, as after a late commit. */
  private final Backlog outOfTurn;

  private final Map<Long, UncommittedKinds> byTransaction = new HashMap<>();

  /** Not null while a survey is due; a new one for each time that the queue is sorted. */
  private volatile @Nullable PendingWrites beforeSurvey;

  /** Rises with each message that is paged; 0 while there is nothing to forget. */
  private volatile long changes;

  PagedBacklog(Room.Lease lease, Ranking ranking, Sorter sorter) {
    this.lease = lease;
    kinds = new Backlog(lease);
    outOfTurn = new Backlog(lease);
    overtakers = new Overtakers(lease, ranking, sorter);
  }

  boolean needsSurvey() {
    return beforeSurvey != null;
  }

  @Nullable PendingWrites beforeSurvey() {
    return beforeSurvey;
  }

  synchronized void becomeUnknown() {
    forget();
    kinds.holdsUnknown();
    beforeSurvey = new PendingWrites();
  }

  /** For a survey to note what it leaves in the pages. It must be emptied afterwards. */
  Backlog newNotes() {
    return new Backlog(lease);
  }

  /** A survey does not count if the queue was sorted again meanwhile, which erased its notes. */
  synchronized void endSurvey(PendingWrites beganAfter, boolean complete) {
    if (beganAfter != beforeSurvey) {
      return;
    }
    if (complete) {
      kinds.holdsOnlyKnown();
    }
    changes++;
    beforeSurvey = null;
  }

  /** Whether the message may stay in memory; if so it is charged until {@link #release}. */
  synchronized boolean goesAround(Kind kind, Message message, @Nullable Transaction transaction) {
    UncommittedKinds own = transaction == null ? null : byTransaction.get(transaction.getID());
    return !needsSurvey()
        && kinds.mayGoAround(kind)
        && outOfTurn.mayGoAround(kind)
        && (own == null || own.mayGoAround(kind))
        && overtakers.charge(kind, message);
  }

  void release(long messageId) {
    if (overtakers.release(messageId)) {
      stragglers.stopExpecting(messageId);
    }
  }

  synchronized void wentIn(Kind kind, long messageId) {
    kinds.added(kind, messageId);
    changes++;
  }

  synchronized void wentInOutOfTurn(Kind kind, long messageId) {
    outOfTurn.added(kinds.standingOf(kind), messageId);
    changes++;
  }

  /** True for a transaction's first, after which the caller must say when it has {@link #ended}. */
  synchronized boolean awaitsCommit(Kind kind, long messageId, Transaction transaction) {
    boolean first = !byTransaction.containsKey(transaction.getID());
    byTransaction
        .computeIfAbsent(transaction.getID(), id -> new UncommittedKinds(lease))
        .added(kinds.standingOf(kind), messageId);
    return first;
  }

  synchronized void ended(Transaction transaction, boolean committed) {
    UncommittedKinds paged = byTransaction.remove(transaction.getID());
    if (paged == null) {
      return;
    }
    if (committed) {
      paged.copyTo(outOfTurn);
      changes++;
    } else {
      paged.rollBackIn(kinds);
    }
    paged.close();
  }

  /**
   * For one that is in memory too. A later one of its kind that is marked already keeps the mark.
   */
  synchronized void isStillIn(Kind kind, long messageId) {
    kinds.addedEarlier(kind, messageId);
    changes++;
  }

  void cameOut(Kind kind, long messageId) {
    kinds.removed(kind, messageId);
    outOfTurn.removed(kind, messageId);
  }

  /**
   * The store is asked outside this monitor, so its answer counts only if nothing was paged
   * meanwhile.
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
    kinds.emptied();
    outOfTurn.emptied();
    byTransaction.values().forEach(UncommittedKinds::close);
    byTransaction.clear();
  }
}
