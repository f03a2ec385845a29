package sluice.spi.host;

/**
 * One owner's part of the memory budget. What it holds goes back at {@link #end}, or some time
 * after it has been garbage-collected. Its lock is innermost.
 */
public interface MemoryLease {
  /** The priority of a request. What one claim must leave is kept for the stronger ones. */
  enum Claim {
    BULK(50),
    /** For messages that are fetched from deep in a backlog, since their turn has come. */
    READ_AHEAD(65),
    SPARSE(75),
    URGENT(100);

    /** How much of its use's ceiling may be taken for the request to succeed. */
    public final int percent;

    Claim(int percent) {
      this.percent = percent;
    }
  }

  /** Takes memory if there is room. No lease gets the last of it, so that others find some. */
  boolean take(long bytes, Claim claim);

  /** Takes memory that only its use's ceiling limits. */
  default boolean take(long bytes) {
    return take(bytes, Claim.URGENT);
  }

  /** Takes memory even over budget, for a use that is bounded in another way. */
  void force(long bytes);

  default void give(long bytes) {
    force(-bytes);
  }

  /** By how many bytes its use, or the whole budget, is overdrawn; 0 if neither is. */
  long overdraft();

  /** Gives back everything, and takes nothing from then on. */
  void end();
}
