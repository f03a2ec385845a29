package sluice.spi.ingress;

import sluice.spi.message.MessageView;

/** A message that a provider has just taken from a producer. Valid only during the call. */
public interface InboundMessage extends MessageView {
  /** Its size on the wire. */
  long wireBytes();

  /**
   * Whether an earlier message opened its transaction. The memory that such messages hold is freed
   * only if the producer may continue.
   */
  boolean continuesTransaction();

  /**
   * False if the provider has no room to hold the producer back any longer. The message is then not
   * charged, since that debt could grow without end.
   */
  default boolean canHoldProducer() {
    return true;
  }
}
