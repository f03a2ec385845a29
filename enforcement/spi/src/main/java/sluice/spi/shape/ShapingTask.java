package sluice.spi.shape;

import org.jspecify.annotations.Nullable;

/** Makes one shaped version of one message. */
public interface ShapingTask {
  /** Shapes the message, on a shaping thread. Null if the message stays as it is. */
  @Nullable ShapedVersion make() throws Exception;

  /**
   * What to send when {@link #make} has failed or is out of time. It runs no shaper, and any thread
   * may call. Null if the original holds nothing that the rule removes.
   */
  default @Nullable ShapedVersion fallBack() throws Exception {
    return null;
  }

  /** Called once, when the original is no longer needed. */
  default void end() {}
}
