package sluice.enforcement.application;

import sluice.policy.model.Policy;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendRefusal;

/** The refusal of a send that has waited for a policy's {@code max-wait} or {@code max-delay}. */
final class SendTimeout extends SendRefusal {
  private final transient ApplicationGates gates;
  private final transient Policy policy;

  /** Whether it was the {@code max-delay}. */
  private final boolean overdue;

  SendTimeout(ApplicationGates gates, String reason, Policy policy, boolean overdue) {
    super(reason, false);
    this.gates = gates;
    this.policy = policy;
    this.overdue = overdue;
  }

  @Override
  public boolean drops(GatedMessage message, boolean reportsBack) {
    boolean drops = overdue && !reportsBack && message.mayBeDropped();
    if (drops) {
      gates.countOverdue(policy, message);
    } else {
      gates.events.refused(policy);
    }
    return drops;
  }
}
