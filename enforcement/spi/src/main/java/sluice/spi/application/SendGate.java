package sluice.spi.application;

import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Blocks one sending thread until the policy lets its message go. */
public interface SendGate {
  /** Whether a send must come here now. Takes no lock. */
  boolean isNeeded();

  /**
   * Classifies the message, as the first step of a send. {@link HandlerGate#resume} must follow it.
   */
  SendSettings begin(GatedMessage message);

  /**
   * Waits until the limits admit the message, and until its session's background sends to the same
   * destination are done. Returns the settings that apply then.
   */
  SendSettings pass(GatedMessage message, SendSettings settings) throws SendRefusal;

  /**
   * Queues the message for a background send. Waits for room if need be.
   *
   * @param awaited whether to wait until it has been sent
   * @param opener opens the sender for a new queue; gives null if it cannot
   * @return false if the caller must send the message itself
   * @throws ExecutionException with what the provider threw for an awaited send
   */
  boolean handOff(
      GatedMessage message,
      SendSettings settings,
      boolean awaited,
      Supplier<@Nullable BackgroundSender> opener)
      throws SendRefusal, ExecutionException;
}
