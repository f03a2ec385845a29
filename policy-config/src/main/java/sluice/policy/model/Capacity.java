package sluice.policy.model;

import org.jspecify.annotations.Nullable;

/** What is scarce in a whole JVM. A null rate is unlimited. */
public final class Capacity {
  public static final Capacity UNLIMITED = new Capacity(null, null, null, 0, false);

  public final @Nullable Rate dispatch;
  public final @Nullable Rate ingress;
  public final @Nullable Rate send;

  /** The listener calls that run at once, or 0 for any number. */
  public final int handlers;

  /** Whether {@link #handlers} is only the least, and the number is to be found. */
  public final boolean findsHandlers;

  public Capacity(
      @Nullable Rate dispatch,
      @Nullable Rate ingress,
      @Nullable Rate send,
      int handlers,
      boolean findsHandlers) {
    this.dispatch = dispatch;
    this.ingress = ingress;
    this.send = send;
    this.handlers = handlers;
    this.findsHandlers = findsHandlers;
  }
}
