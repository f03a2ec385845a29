package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import sluice.enforcement.order.Backlog;
import sluice.enforcement.order.Kind;
import sluice.enforcement.order.Room;

/**
 * What one open transaction has paged for one queue. The reader of the pages skips it until the
 * commit, so a later message of its kind that comes out says nothing of it. Its owner guards it.
 */
final class UncommittedKinds {
  /** Roughly the heap that one kind takes here. */
  private static final int KIND_BYTES = 224;

  private final Room.Lease lease;
  private final Backlog kinds;
  private final Map<Kind, Long> lastOfEach = new HashMap<>();
  private long leased;

  /** Whether there was no room to remember some tenant or group. */
  private boolean incomplete;

  UncommittedKinds(Room.Lease lease) {
    this.lease = lease;
    kinds = new Backlog(lease);
  }

  void added(Kind kind, long messageId) {
    kinds.added(kind, messageId);
    if (kind.isPlain() || lastOfEach.containsKey(kind)) {
      lastOfEach.put(kind, messageId);
    } else if (lease.take(KIND_BYTES, Room.Claim.SPARSE)) {
      leased += KIND_BYTES;
      lastOfEach.put(kind, messageId);
    } else {
      incomplete = true;
    }
  }

  boolean mayGoAround(Kind kind) {
    return kinds.mayGoAround(kind);
  }

  void copyTo(Backlog committed) {
    Map<Long, Kind> inOrder = new TreeMap<>();
    lastOfEach.forEach((kind, messageId) -> inOrder.put(messageId, kind));
    inOrder.forEach((messageId, kind) -> committed.added(kind, messageId));
    if (incomplete) {
      committed.holdsUnknown();
    }
  }

  void rollBackIn(Backlog backlog) {
    lastOfEach.keySet().forEach(backlog::rolledBack);
  }

  void close() {
    kinds.emptied();
    lease.give(leased);
    leased = 0;
  }
}
