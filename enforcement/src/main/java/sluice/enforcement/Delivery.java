package sluice.enforcement;

import sluice.policy.match.MessageView;

/** A message that a provider is about to send to a consumer. Valid only during the call. */
public interface Delivery extends MessageView {
  int NO_WINDOW = -1;

  /** What it will take on the wire. */
  long wireBytes();

  /** Roughly how many messages are ready for this consumer, this one included. */
  int backlog();

  /** The time since it reached the provider. */
  long waitedMicros();

  /**
   * How many messages the consumer has not finished with; or {@link #NO_WINDOW} if holding this one
   * for a window would do harm.
   *
   * @param auto false if the policy gave a number
   */
  default int inFlight(boolean auto) {
    return NO_WINDOW;
  }
}
