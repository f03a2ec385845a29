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

    /** Reports that they have failed, but stay with their consumer, which will try them again. */
    void failAndKeep();

    /** Whether none was recorded, so that there is nothing to report. */
    boolean isEmpty();
  }

  /**
   * Reports that the provider counts a delivery as failed. The message stays here until it is back
   * in its queue or has left for good, so that no later one of its key passes it.
   *
   * @param failures the provider's count for the message. Unless it is higher than at the dispatch,
   *     the consumer never saw the message, and nothing has failed.
   * @param isLast whether the provider is about to make it a dead letter
   * @return true if the failure is part of an outage. The adapter should then take back the
   *     attempt, and return the message to its queue.
   */
  boolean fail(Object id, int failures, boolean isLast);

  /** Takes out one message. */
  Pending take(Object id);

  /**
   * Takes out one message and all that were sent before it, to the same consumer.
   *
   * @param later about how many were sent after it
   */
  Pending takeUpTo(Object id, int later);

  /** Takes out all messages, once their consumer or queue is gone. */
  Pending takeAll();
}
