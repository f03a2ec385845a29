package sluice.agent.jms.gate;

import sluice.agent.runtime.Tally;
import sluice.enforcement.Choice;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.meter.Side;
import sluice.policy.model.OnDrop;
import sluice.policy.model.Policy;

/** What {@code max-delay} does at an application's gates. */
final class Overdue {
  private Overdue() {}

  static void count(Policy policy, Passenger message) {
    Tally.dropped(Side.APPLICATION, policy, Drop.Cause.MAX_DELAY.key, message.address());
  }

  /**
   * An application has no expiry path, so a persistent message is dropped only where the policy
   * says {@code discard}.
   */
  static boolean mayDrop(Choice choice, Passenger message) {
    return choice.verdict.drops.maxDelayFrom != null
        && (!message.persistent() || choice.verdict.drops.onDrop(OnDrop.EXPIRE) == OnDrop.DISCARD)
        && message.mayBeDropped();
  }
}
