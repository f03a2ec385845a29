package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.SortKey;

/**
 * The sort keys of the messages that one open transaction has paged for one queue. The page reader
 * skips those messages until the commit, so reading a later one with the same key does not show
 * that they have left the pages. Its owner guards it.
 */
final class UncommittedSortKeys {
  /** Roughly the heap that one sort key takes here. */
  private static final int SORT_KEY_BYTES = 224;

  private final MemoryLease lease;
  private final BacklogIndex sortKeys;
  private final Map<SortKey, Long> lastOfEach = new HashMap<>();
  private long leased;

  /** Whether there was no room to remember some tenant or group. */
  private boolean incomplete;

  UncommittedSortKeys(MemoryLease lease, BacklogIndex sortKeys) {
    this.lease = lease;
    this.sortKeys = sortKeys;
  }

  void added(SortKey sortKey, long messageId) {
    sortKeys.added(sortKey, messageId);
    if (sortKey.isPlain() || lastOfEach.containsKey(sortKey)) {
      lastOfEach.put(sortKey, messageId);
    } else if (lease.take(SORT_KEY_BYTES, MemoryLease.Claim.SPARSE)) {
      leased += SORT_KEY_BYTES;
      lastOfEach.put(sortKey, messageId);
    } else {
      incomplete = true;
    }
  }

  boolean mayBypass(SortKey sortKey) {
    return sortKeys.mayBypass(sortKey);
  }

  void copyTo(BacklogIndex committed) {
    Map<Long, SortKey> inOrder = new TreeMap<>();
    lastOfEach.forEach((sortKey, messageId) -> inOrder.put(messageId, sortKey));
    inOrder.forEach((messageId, sortKey) -> committed.added(sortKey, messageId));
    if (incomplete) {
      committed.holdsUnknown();
    }
  }

  void rollBackIn(BacklogIndex backlog) {
    lastOfEach.keySet().forEach(backlog::rolledBack);
  }

  void close() {
    sortKeys.emptied();
    lease.give(leased);
    leased = 0;
  }
}
