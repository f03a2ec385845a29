package sluice.agent.jms.gate;

import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.Policy;
import sluice.spi.drop.Drop;

/** Counts and logs the messages that {@code max-delay} drops in an application. */
final class OverdueMessages {
  private OverdueMessages() {}

  static void count(Policy policy, GatedMessage message) {
    AgentRuntime.get()
        .pipeline
        .events
        .dropped(JvmRole.APPLICATION, policy.name, Drop.Cause.MAX_DELAY.key, message.address());
  }
}
