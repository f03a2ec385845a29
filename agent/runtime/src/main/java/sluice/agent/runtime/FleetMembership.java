package sluice.agent.runtime;

import sluice.policy.model.PolicySnapshot;

/** This JVM's part in a fleet. It is made with the first file that has one. */
public interface FleetMembership {
  /** Call once the file is in force. It does not block. */
  void follow(PolicySnapshot file);

  /**
   * Whether a subscriber that a cap refuses is being sent to another broker. Takes the provider's
   * own objects.
   */
  boolean redirect(Object connection, Object subscription);

  /** Waits briefly. */
  void leave() throws InterruptedException;
}
