package sluice.enforcement;

import sluice.policy.match.MessageView;

/** A message that a provider has just taken from a producer. Valid only during the call. */
public interface InboundMessage extends MessageView {
  /** What it took on the wire. */
  long wireBytes();

  /**
   * Whether an earlier message opened its transaction. The memory that those hold is freed only by
   * going on.
   */
  boolean continuesTransaction();
}
