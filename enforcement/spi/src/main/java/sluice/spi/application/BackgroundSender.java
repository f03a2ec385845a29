package sluice.spi.application;

import org.jspecify.annotations.Nullable;

/**
 * Makes the sends of one background queue on a session of its own, since a session is for one
 * thread.
 */
public interface BackgroundSender {
  /**
   * Sends a message that was given to {@link SendGate#handOff}.
   *
   * @param settings null after a fault
   * @param agedNanos how much of its time to live is used up
   */
  void send(GatedMessage message, @Nullable SendSettings settings, long agedNanos) throws Exception;

  void close() throws Exception;
}
