package sluice.policy.model;

import org.jspecify.annotations.Nullable;

/**
 * The {@code capacity} section: the total rates and listener calls that one JVM may use. A null
 * rate is unlimited.
 */
public final class Capacity {
  public static final Capacity UNLIMITED = new Capacity(null, null, null, 0, false);

  public final @Nullable Rate dispatch;
  public final @Nullable Rate ingress;
  public final @Nullable Rate send;

  /** The listener calls that run at once, or 0 for any number. */
  public final int handlers;

  /**
   * Whether the number is found automatically ({@code handlers: auto}), with {@link #handlers} as
   * its minimum.
   */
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
