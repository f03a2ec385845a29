package sluice.spi.application;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Operation;

/**
 * Blocks one thread that has received a message until the policy lets it handle that message. Only
 * {@code max-delay} keeps a message from the application for good.
 */
public interface HandlerGate {
  /**
   * Begins the handling, which {@link ApplicationThread#finish} ends. False if the message is
   * dropped. Never throws.
   */
  boolean enter(GatedMessage message, boolean polled);

  /**
   * Begins a listener's call for a message that has already passed the gate. The call takes a
   * permit without a wait, so that messages not yet received wait for it. Never throws.
   */
  void enterAgain(GatedMessage message);

  /**
   * As {@link #enter} for a listener, but never waits, since a container's transaction may have
   * begun.
   *
   * @param admission null if the message has passed no gate; it is then charged as a debt
   */
  boolean enterAtOnce(GatedMessage message, @Nullable Admission admission);

  /**
   * Waits as an {@link EndpointGate} would, for a resource adapter whose consumer has a thread of
   * its own. Never throws.
   *
   * @return null if the consumer is closing, so that its broker will take the message back
   */
  @Nullable Admission awaitAdmission(GatedMessage message);

  /**
   * Applies only the rate limits, to a message that needs no permit of its own: one that is
   * browsed, or received while another is being handled. Never throws.
   */
  void pass(Operation operation, GatedMessage message);

  /**
   * Before a listener call: whether a wrapper or a polling container only passes on the current
   * message.
   */
  boolean passesOn(Endpoint from);

  /**
   * Before a receive: true if it is part of the current handler call, and otherwise that call is
   * over. Never throws.
   */
  boolean nests(Endpoint consumer);

  /** Null if the consumer's next receive has nothing to wait for. */
  @Nullable ReceiveReservation reserve(Endpoint consumer);

  /**
   * After a send or a nested receive: waits for the permit that may have been lent. Never throws.
   */
  void resume(boolean answered);
}
