package sluice.spi.dispatch;

/** How a delivery ended. */
public enum Settlement {
  /** The consumer is done with the message, and any transaction is committed. */
  ACKNOWLEDGED,
  /** The consumer rejected the message, rolled it back, or closed without acknowledging it. */
  FAILED,
  /** The message's time to live ran out before the consumer took it. */
  EXPIRED
}
