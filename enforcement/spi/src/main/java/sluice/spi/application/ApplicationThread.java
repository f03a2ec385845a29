package sluice.spi.application;

/** One thread of an application: its gates, and the received message that it is handling. */
public interface ApplicationThread {
  SendGate sendGate();

  HandlerGate handlerGate();

  /** Notes the consumer of a receive whose message is about to pass the gate. */
  void beginReceipt(Endpoint consumer, boolean isAcknowledged);

  void endReceipt();

  /** The importance of the current message, or {@code otherwise} if there is none. */
  int inheritedImportance(int otherwise);

  /** Whether a rate or a permit applies to the current message. */
  boolean isLimited();

  /**
   * Notes a commit, a rollback or a close, which ends the handling of what was polled through it.
   */
  void settle(Object subject);

  /** Ends the handling of the current message, unless a listener was called with it. */
  void finishPolled();

  /** Ends the handling of the current message. Never throws. */
  void finish();
}
