package sluice.spi.application;

/**
 * What a thread reserves before a receive that acknowledges its message before Sluice can see it.
 * Such a message is never held, since a crash would lose it.
 */
public interface ReceiveReservation {
  /**
   * Waits for the rates and the permit. A close, an interrupt or a new policy ends the wait.
   *
   * @param nested whether the thread already runs under a permit
   * @return false if the time ran out
   */
  boolean await(boolean nested, long timeoutNanos);

  /** Refunds the estimate, before the message that came is charged. Harmless to repeat. */
  void refund();

  /**
   * Gives back all that was reserved, after the message that came has its own permit, or if none
   * came.
   */
  void release();

  /**
   * Notes that the consumer has no backlog, so that it reserves nothing until a message has come.
   */
  void noteIdle();
}
