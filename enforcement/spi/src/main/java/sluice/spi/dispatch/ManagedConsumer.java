package sluice.spi.dispatch;

import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * One consumer as the core knows it. Its gates share one window, which limits how many messages it
 * has in flight.
 */
public interface ManagedConsumer {
  /**
   * Makes the gate for the messages that one trigger dispatches to this consumer.
   *
   * @param keepsUnusedReservation asked after a wake: true if the message still waits but could not
   *     go just then, so that the gate should keep the reservation for its next try
   * @param supply how many messages are ready in the queue or subscription. Gates of one queue pass
   *     the same object, and any thread may ask it.
   */
  ConsumerGate newGate(
      DispatchTrigger trigger, BooleanSupplier keepsUnusedReservation, LongSupplier supply);

  /** Whether {@link #consumed} is of any interest. Takes no lock. */
  boolean hasWindow();

  /**
   * Frees room in the window: the consumer has taken that many messages, whether or not they are
   * settled.
   */
  void consumed(int messages);

  /**
   * Reports that the consumer has nothing left to take, as some protocols say at the end of a
   * receive.
   */
  void ranDry();
}
