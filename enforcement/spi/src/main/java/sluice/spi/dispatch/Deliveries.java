package sluice.spi.dispatch;

/**
 * The messages that have passed a gate and are not settled yet, by {@link OutboundMessage#id}.
 * Gates add them, and the adapter reports how each one ends. An id that is not here is ignored. Any
 * thread may call, also under the provider's locks.
 */
public interface Deliveries {
  /** Some messages that were taken out, and whose outcome is still open, as in a transaction. */
  interface Pending {
    /** Reports the outcome. Only the first call counts. */
    void settle(Settlement outcome);
  }

  /** Takes out one message. */
  Pending take(Object id);

  /** Takes out one message and all that were sent before it. */
  Pending takeUpTo(Object id);

  Pending takeAll();
}
