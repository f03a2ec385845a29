package sluice.agent.jms.gate;

/** Why a send was not made. The adapter turns it into the provider's kind of exception. */
public final class Refusal extends Exception {
  public final boolean closed;

  Refusal(String reason, boolean closed) {
    super("Sluice: " + reason + "; the message was not sent", null, false, false);
    this.closed = closed;
  }
}
