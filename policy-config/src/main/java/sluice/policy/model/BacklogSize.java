package sluice.policy.model;

/** The value of {@code max-backlog}: how many messages or bytes may wait. Immutable. */
public final class BacklogSize {
  public static final BacklogSize UNLIMITED = new BacklogSize(0, false);

  /** 0 for no limit. */
  public final long amount;

  public final boolean inBytes;

  public BacklogSize(long amount, boolean inBytes) {
    this.amount = amount;
    this.inBytes = inBytes;
  }

  @Override
  public String toString() {
    return amount == 0 ? "no limit" : amount + (inBytes ? " B" : " messages");
  }
}
