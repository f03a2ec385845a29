package sluice.spi.ingress;

import sluice.spi.message.Address;

/**
 * Slows one producer down to the rates that the policy allows. The provider takes each message
 * first, so Sluice never holds one. The producer then owes for it, and the adapter holds the
 * producer back until the debt is paid.
 */
public interface ProducerGate {
  /**
   * Reports a message, and returns whether the producer may go straight on. If not, {@link
   * #whenPaid} tells when it may.
   */
  boolean offer(Address address, InboundMessage message, MemoryGauge memory);

  /** Whether the producer has run further ahead than any grant of credit would let it. */
  boolean isFarAhead();

  /** Any thread may ask. */
  boolean owes();

  /**
   * Runs the action once nothing is owed: on one of Sluice's threads, or at once on this one.
   * Actions keep their order.
   */
  void whenPaid(Runnable action);
}
