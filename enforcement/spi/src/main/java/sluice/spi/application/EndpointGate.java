package sluice.spi.application;

import org.jspecify.annotations.Nullable;

/**
 * Decides when a resource adapter may pass its next message to the application server. It is asked
 * before the server takes a thread, a bean or a transaction for the message, and never blocks: a
 * refusal is followed by a wake. One gate serves one consumer, one message after another.
 */
public interface EndpointGate {
  /**
   * Null if the message must wait. Ask again for the same message after each wake, or {@link
   * #withdraw} it. Never throws.
   */
  @Nullable Admission admit(GatedMessage message);

  /** Gives back what a refused message has been granted so far, since it will not be next. */
  void withdraw();
}
