package sluice.enforcement;

import sluice.policy.match.MessageView;

/** A message that a provider has just taken from a producer. Valid only during the call. */
public interface Publication extends MessageView {
  /** What it took on the wire. */
  long wireBytes();
}
