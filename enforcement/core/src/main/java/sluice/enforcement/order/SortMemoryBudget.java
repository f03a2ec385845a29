package sluice.enforcement.order;

import java.util.concurrent.atomic.AtomicLong;

/** Limits the heap that all queues together may use to sort their messages. */
public final class SortMemoryBudget {
  /**
   * The priority of a request: how much of the budget may be in use for it to succeed. What one
   * claim leaves is kept for the stronger ones.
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

  /** A tenant with no more than this many messages waiting counts as sparse. */
  private static final int FEW_MESSAGES = 64;

  private final long bytes;
  private final AtomicLong used = new AtomicLong();

  public SortMemoryBudget(long bytes) {
    this.bytes = bytes;
  }

  /**
   * The claim that a message has on the budget.
   *
   * @param tenantCount how many messages its tenant has in the queue
   * @param usualLevel the level of the queue's usual traffic
   */
  public static Claim claimOf(SortKey sortKey, int tenantCount, int usualLevel) {
    if (tenantCount > FEW_MESSAGES) {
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
   * One queue's part of the budget. A queue cannot take the last of a claim's part, so that others
   * find some.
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

    /** Takes memory even over budget, for a use that is bounded in another way. */
    public synchronized void force(long wanted) {
      if (!ended) {
        held += wanted;
        used.addAndGet(wanted);
      }
    }

    public void give(long bytes) {
      force(-bytes);
    }

    /** Gives back everything, once the queue is gone. */
    public synchronized void end() {
      give(held);
      ended = true;
    }
  }
}
