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
  /** The same, in buffers outside the heap, whose limit need not grow with the heap's. */
  DIRECT_READ_AHEAD(4, 64 << 20),
  /** The newest delivered value of each key of a {@code replace} rule. */
  REPLACE_KEYS(16),
  /** The values that were read from the bodies of messages in memory. */
  BODY_FIELDS(16),
  /** Records of unsettled messages. */
  DELIVERIES(16),
  /**
   * Records that keep a producer's messages in order on a bridge. Messages could be lost without
   * them, so their part is set aside.
   */
  PRODUCER_ORDER(32);

  private final int divisor;
  private final long mostBytes;

  MemoryUse(int divisor) {
    this(divisor, Long.MAX_VALUE);
  }

  MemoryUse(int divisor, long mostBytes) {
    this.divisor = divisor;
    this.mostBytes = mostBytes;
  }

  public long ceilingIn(long budgetBytes) {
    return Math.min(budgetBytes / divisor, mostBytes);
  }
}
