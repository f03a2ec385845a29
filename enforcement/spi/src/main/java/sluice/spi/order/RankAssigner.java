package sluice.spi.order;

import sluice.spi.host.MemoryLease;

/** Gives each message of one queue its position in the sorted order. Its lock is innermost. */
public interface RankAssigner {
  /**
   * Ranks a message behind the others of its kind.
   *
   * @param ageNanos how long it has waited already, for the report on its tenant
   */
  Rank enter(SortKey sortKey, long ageNanos);

  /** The same for a message that has just arrived. */
  default Rank enter(SortKey sortKey) {
    return enter(sortKey, 0);
  }

  /**
   * A rank ahead of all others, even those from earlier calls, for a message that a consumer gave
   * back.
   */
  Rank enterFirst();

  /** Forgets a rank whose message has left. Harmless to repeat. */
  void leave(Rank rank);

  /** How many messages its tenant has here; 0 if the queue has no {@code fair} rule. */
  int tenantCountOf(SortKey sortKey);

  /** Roughly the heap that a rank for such a message would take now. */
  int bytesOf(SortKey sortKey);

  /** For a new rank: whether it is the only one in the last round of its level. */
  boolean opensRound(Rank rank);

  /** Makes the record of the queue's messages that get no rank. */
  UnrankedMessages newUnranked(MemoryLease lease);
}
