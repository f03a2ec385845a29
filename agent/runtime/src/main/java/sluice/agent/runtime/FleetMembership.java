package sluice.agent.runtime;

import sluice.policy.model.PolicySnapshot;

/**
 * This JVM's membership of a fleet of brokers. It is created with the first policy file that has a
 * fleet.
 */
public interface FleetMembership {
  /** Adopts the file's fleet settings. Call once the file is in force. It does not block. */
  void follow(PolicySnapshot file);

  /**
   * Tries to send a subscriber that a cap refuses to another broker, and returns whether that is
   * under way. The arguments are the provider's own objects.
   */
  boolean redirect(Object connection, Object subscription);

  /** Leaves the fleet. It may wait briefly. */
  void leave() throws InterruptedException;
}
