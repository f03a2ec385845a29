package sluice.enforcement.feedback;

/** One message whose acknowledgement is awaited. It is used again for later ones. */
final class TimedMessage {
  /** Its number among its consumer's messages. */
  long ordinal;

  /** That of the last which went with it. An acknowledgement of more has waited for later ones. */
  long lastOrdinal;

  long sentNanos;
  long bytes;

  /** The position of its last byte in the pipe's stream. */
  long end;

  /** Whether all before it had been acknowledged, so that it met no queue. */
  boolean alone;
}
