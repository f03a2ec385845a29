package sluice.spi.application;

/**
 * Signals that a gate has refused a send, and why. The adapter turns it into the exception that the
 * caller expects.
 */
public class SendRefusal extends Exception {
  /** Whether the reason is that the producer is closed. */
  public final boolean closed;

  public SendRefusal(String reason, boolean closed) {
    super("Sluice: " + reason + "; the message was not sent", null, false, false);
    this.closed = closed;
  }

  /**
   * Counts it, and returns whether the message is dropped without an exception for its sender.
   *
   * @param reportsBack whether the send has a completion listener
   */
  public boolean drops(GatedMessage message, boolean reportsBack) {
    return false;
  }
}
