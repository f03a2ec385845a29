package sluice.spi.host;

/** What memory is leased for. Each use has a ceiling, so that it cannot crowd out the others. */
public enum MemoryUse {
  /** Ranks, and messages that stay in memory to overtake. */
  SORTING(2),
  /** Shaped copies that other subscribers may still need. */
  SHAPED_COPIES(4),
  /** An application's sends that wait in the background. */
  ASYNC_SENDS(4),
  /** The rate limiter of each client, user, destination or property value. */
  LIMIT_KEYS(4),
  /** Bytes read from the sockets of paused producers. */
  READ_AHEAD(8),
  /** The newest delivered value of each key of a {@code replace} rule. */
  REPLACE_KEYS(16),
  /** Records of messages that are unsettled, or still to cross a bridge. */
  TRACKING(16);

  /** The ceiling is the budget divided by this. */
  public final int divisor;

  MemoryUse(int divisor) {
    this.divisor = divisor;
  }
}
