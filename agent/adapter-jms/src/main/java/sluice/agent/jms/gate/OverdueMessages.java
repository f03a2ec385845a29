package sluice.agent.jms.gate;

import sluice.agent.runtime.PolicyEventLog;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.Policy;

/** Counts and logs the messages that {@code max-delay} drops in an application. */
final class OverdueMessages {
  private OverdueMessages() {}

  static void count(Policy policy, GatedMessage message) {
    PolicyEventLog.dropped(
        JvmRole.APPLICATION, policy, Drop.Cause.MAX_DELAY.key, message.address());
  }
}
