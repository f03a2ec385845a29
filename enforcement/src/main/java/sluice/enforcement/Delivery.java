package sluice.enforcement;

import sluice.policy.match.MessageView;

/** A message that a provider is about to send to a consumer. Valid only during the call. */
public interface Delivery extends MessageView {
  /** What it will take on the wire. */
  long wireBytes();

  /** Roughly how many messages are ready for this consumer, this one included. */
  int backlog();

  /** The time since it reached the provider. */
  long waitedMicros();
}
