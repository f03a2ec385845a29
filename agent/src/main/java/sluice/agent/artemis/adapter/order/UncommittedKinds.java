package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import sluice.enforcement.order.Backlog;
import sluice.enforcement.order.Kind;

/**
 * What one open transaction has paged for one queue. The reader of the pages skips it until the
 * commit, so a later message of its kind that comes out says nothing of it. Its owner guards it.
 */
final class UncommittedKinds {
  private final Backlog kinds;
  private final Map<Kind, Long> lastOfEach = new HashMap<>();

  UncommittedKinds(Backlog notes) {
    kinds = notes;
  }

  void added(Kind kind, long messageId) {
    kinds.added(kind, messageId);
    lastOfEach.put(kind, messageId);
  }

  boolean mayGoAround(Kind kind) {
    return kinds.mayGoAround(kind);
  }

  void copyTo(Backlog committed) {
    Map<Long, Kind> inOrder = new TreeMap<>();
    lastOfEach.forEach((kind, messageId) -> inOrder.put(messageId, kind));
    inOrder.forEach((messageId, kind) -> committed.added(kind, messageId));
  }

  void rollBackIn(Backlog backlog) {
    lastOfEach.keySet().forEach(backlog::rolledBack);
  }

  void close() {
    kinds.emptied();
  }
}
