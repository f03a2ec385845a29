package sluice.spi.ingress;

import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/** One producer, or all of one session's, as the core knows it. Any thread may call. */
public interface ManagedProducer {
  /**
   * The stored code for a message that was given no importance. 0 means that no code was stored.
   */
  int NO_IMPORTANCE_CODE = 63;

  /** The gate for all of its messages. */
  ProducerGate gate();

  /**
   * A gate for one destination alone, so that a limit on that does not hold up a link's other
   * traffic. Past 256 destinations it is {@link #gate()}.
   */
  ProducerGate gateFor(Object destination);

  /** As {@link #gateFor}, but {@link #gate()} if that was never called for the destination. */
  ProducerGate knownGateFor(Object destination);

  /** Whether any of its gates is owed something. */
  boolean owes();

  /**
   * Whether it is another broker, whose word on a message's importance and age is believed. That
   * can change with the policy.
   */
  boolean isPeer(Address address);

  /**
   * Encodes the importance that the message keeps from publication to dispatch, as a number under
   * 64. The provider stores it, and gives it back as {@link MessageView#storedImportanceCode}. 0
   * needs no storing.
   *
   * @param costsSpace whether a stored code makes the message larger. Then there is none for an
   *     importance that follows from the message alone.
   */
  int importanceCode(Address address, MessageView message, boolean costsSpace);
}
