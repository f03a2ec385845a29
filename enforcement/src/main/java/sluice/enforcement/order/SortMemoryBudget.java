package sluice.enforcement.order;

import java.util.concurrent.atomic.AtomicLong;

/** The heap that all lines together may use to let messages overtake. */
public final class SortMemoryBudget {
  /**
   * How much of the room may be in use for a request to succeed. What one claim leaves is kept for
   * the stronger.
   */
  public enum Claim {
    BULK(50),
    SPARSE(75),
    URGENT(100);

    private final int percent;

    Claim(int percent) {
      this.percent = percent;
    }
  }

  /** A tenant with no more than this waiting has little. */
  private static final int FEW_MESSAGES = 64;

  private final long bytes;
  private final AtomicLong used = new AtomicLong();

  public SortMemoryBudget(long bytes) {
    this.bytes = bytes;
  }

  /**
   * Takes how many messages the same tenant has in the line, and the level of the line's usual
   * traffic.
   */
  public static Claim claimOf(SortKey sortKey, int company, int usualLevel) {
    if (company > FEW_MESSAGES) {
      return sortKey.level > usualLevel ? Claim.SPARSE : Claim.BULK;
    }
    return sortKey.level > usualLevel
        ? Claim.URGENT
        : sortKey.tenant != null ? Claim.SPARSE : Claim.BULK;
  }

  public Lease lease() {
    return new Lease();
  }

  /**
   * One line's part of the room. A line cannot take the last of a claim's part, so that others find
   * some.
   */
  public final class Lease {
    private long held;
    private boolean ended;

    private Lease() {}

    public synchronized boolean take(long wanted, Claim claim) {
      if (ended || used.get() + held / 8 + wanted > bytes / 100 * claim.percent) {
        return false;
      }
      force(wanted);
      return true;
    }

    /** For what is bounded otherwise. */
    public synchronized void force(long wanted) {
      if (!ended) {
        held += wanted;
        used.addAndGet(wanted);
      }
    }

    public void give(long bytes) {
      force(-bytes);
    }

    /** Gives back everything, once the line is gone. */
    public synchronized void end() {
      give(held);
      ended = true;
    }
  }
}
