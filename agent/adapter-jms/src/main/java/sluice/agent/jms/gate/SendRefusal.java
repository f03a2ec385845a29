package sluice.agent.jms.gate;

import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.policy.model.Policy;

/**
 * Signals that a gate has refused a send, and why. The adapter turns it into the JMS exception that
 * the caller expects.
 */
public final class SendRefusal extends Exception {
  public final boolean closed;

  /** The policy whose time has run out, if that is why. */
  private final transient @Nullable Policy policy;

  /** Whether that was its {@code max-delay}. */
  private final boolean overdue;

  SendRefusal(String reason, boolean closed) {
    this(reason, closed, null, false);
  }

  SendRefusal(String reason, Policy policy, boolean overdue) {
    this(reason, false, policy, overdue);
  }

  private SendRefusal(String reason, boolean closed, @Nullable Policy policy, boolean overdue) {
    super("Sluice: " + reason + "; the message was not sent", null, false, false);
    this.closed = closed;
    this.policy = policy;
    this.overdue = overdue;
  }

  /**
   * Counts it, and returns whether the message is dropped without an exception for its sender.
   *
   * @param reportsBack whether the send has a completion listener
   */
  public boolean drops(GatedMessage message, boolean reportsBack) {
    if (policy == null) {
      return false;
    }
    boolean drops = overdue && !reportsBack && message.mayBeDropped();
    if (drops) {
      OverdueMessages.count(policy, message);
    } else {
      AgentRuntime.get().pipeline.events.refused(policy);
    }
    return drops;
  }
}
