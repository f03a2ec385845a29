package sluice.agent.jms.gate;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;

/** Why a send was not made. The adapter turns it into the provider's kind of exception. */
public final class Refusal extends Exception {
  public final boolean closed;

  /** The policy whose {@code max-delay} has passed, if that is why. */
  final transient @Nullable Policy overdueFor;

  Refusal(String reason, boolean closed) {
    this(reason, closed, null);
  }

  Refusal(String reason, boolean closed, @Nullable Policy overdueFor) {
    super("Sluice: " + reason + "; the message was not sent", null, false, false);
    this.closed = closed;
    this.overdueFor = overdueFor;
  }

  /** Whether the message is dropped without a word to its sender; if so it is counted. */
  public boolean drops(Passenger message) {
    if (overdueFor == null || !message.mayBeDropped()) {
      return false;
    }
    Overdue.count(overdueFor, message);
    return true;
  }
}
