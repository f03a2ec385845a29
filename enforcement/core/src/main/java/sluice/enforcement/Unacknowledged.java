package sluice.enforcement;

/** The messages that one consumer has not acknowledged, estimated from those that are timed. */
public final class Unacknowledged {
  static final Unacknowledged NONE = new Unacknowledged(0, 0, 0);

  public final long messages;

  /** How long ago the oldest of them arrived at the broker. */
  public final long oldestNanos;

  /** The longest that one of them has been with the consumer. */
  final long atConsumerNanos;

  Unacknowledged(long messages, long oldestNanos, long atConsumerNanos) {
    this.messages = messages;
    this.oldestNanos = oldestNanos;
    this.atConsumerNanos = atConsumerNanos;
  }
}
