package sluice.policy.match;

import sluice.policy.selector.Fields;

/** All that a policy can see of one message. Reading leaves the message as it was. */
public interface MessageView extends Fields {
  long bodyBytes();

  int priority();

  /** What {@code importance: inherit} gives it. */
  default int inherited() {
    return priority();
  }

  boolean persistent();

  /** Whether leaving it out breaks no promise of its session's. */
  default boolean mayBeDropped() {
    return true;
  }

  /** Who sent it, or {@link Client#UNKNOWN}. */
  Client producer();

  /** The code that was stored with it for what it carries from its publication, or 0. */
  default int carriedCode() {
    return 0;
  }
}
