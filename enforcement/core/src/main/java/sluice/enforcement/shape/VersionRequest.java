package sluice.enforcement.shape;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.shape.ShapedVersion;

/** Obtains the shaped versions of the message that waits at one gate. The gate's lock guards it. */
public interface VersionRequest {
  /** The size of a version that is not ready. */
  long BEING_SHAPED = -1;

  /** Leaves every message as it is. */
  VersionRequest NONE = (message, policy, version, importance) -> message.wireBytes();

  /**
   * Asks for one of the policy's versions, and returns its size on the wire or {@link
   * #BEING_SHAPED}. The last one asked for is the one to send.
   */
  long request(OutboundMessage message, Policy policy, int version, int importance);

  /**
   * Runs the action when the version last requested is ready, in place of any earlier action;
   * perhaps at once.
   */
  default void whenReady(Runnable action) {
    action.run();
  }

  /** Lets the message go unshaped, unless another request follows. */
  default void cancel() {}

  /** Whether the version last requested is ready, and is not the original. */
  default boolean isShaped() {
    return false;
  }

  /**
   * Returns that version, for a message that has passed the gate. Counts the outcome and forgets
   * the message.
   */
  default @Nullable ShapedVersion take() {
    return null;
  }
}
