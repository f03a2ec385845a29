package sluice.agent.jms.gate;

import sluice.agent.runtime.Tally;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.meter.Side;
import sluice.policy.model.Policy;

/** What {@code max-delay} does at an application's gates. */
final class Overdue {
  private Overdue() {}

  static void count(Policy policy, Passenger message) {
    Tally.dropped(Side.APPLICATION, policy, Drop.Cause.MAX_DELAY.key, message.address());
  }
}
