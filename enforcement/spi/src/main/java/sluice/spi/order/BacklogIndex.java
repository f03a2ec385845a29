package sluice.spi.order;

/**
 * Remembers which levels, tenants and groups have messages in the provider's own first-in,
 * first-out backlog, which may be on disk. A message may bypass that backlog only if it would pass
 * none of its own level and tenant, and none of its group. Its lock is innermost.
 */
public interface BacklogIndex {
  boolean mayBypass(SortKey sortKey);

  /**
   * The key that the message has in effect. Behind a lower-level message of its group it cannot
   * overtake, and so does not hold up its own level.
   */
  SortKey standingOf(SortKey sortKey);

  /**
   * Notes a message that has joined the backlog.
   *
   * @param message a number that tells it from the others here
   */
  void added(SortKey sortKey, long message);

  /**
   * Notes that an added message was rolled back, so that it no longer keeps later ones of its group
   * from overtaking.
   */
  void rolledBack(SortKey sortKey);

  /**
   * As {@link #added}, for one that is not the last here. Of two numbers for one key, the higher
   * stays.
   */
  void addedEarlier(SortKey sortKey, long message);

  /** Notes that the backlog's first message has left it. */
  void removed(SortKey sortKey, long message);

  /** Notes that the first message of its key has left, ahead of others that came before it. */
  void removedEarly(SortKey sortKey, long message);

  void emptied();

  /**
   * Notes that the backlog holds messages that were not seen going in. Until it is empty, only
   * messages without a tenant or group bypass it.
   */
  void holdsUnknown();

  /** All that it holds has been {@link #added} by now. */
  void holdsOnlyKnown();
}
