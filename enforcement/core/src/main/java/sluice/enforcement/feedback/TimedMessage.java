package sluice.enforcement.feedback;

/**
 * A message that is being timed until its acknowledgement. The object is reused for later messages.
 */
final class TimedMessage {
  /** Its number among its consumer's messages. */
  long ordinal;

  /**
   * The ordinal of the last message that went with it. An acknowledgement beyond that has waited
   * for later messages.
   */
  long lastOrdinal;

  long sentNanos;
  long bytes;

  /** The position of its last byte in the bottleneck's stream. */
  long end;

  /** Whether all before it had been acknowledged, so that it met no queue. */
  boolean alone;
}
