package sluice.spi.application;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/**
 * Replaces a message that an application sends with a shaped copy. If shaping fails, the original
 * goes instead, unless the policy removes content: then the send fails, since nobody else has the
 * message yet.
 */
public interface SendShaping {
  /** Returns the shaped copy, or null if the message stays as it is. */
  <C> @Nullable C shape(ShapeableSend<C> send, SendSettings settings) throws RemovalFailure;

  /** As {@link #shape}, for a send whose gate has failed. It only removes, and does not shrink. */
  <C> @Nullable C removeContent(ShapeableSend<C> send) throws RemovalFailure;

  /** Whether a policy that removes content could miss the send, because its client is not known. */
  boolean mayEvadeRemoval(GatedMessage send);

  /**
   * For a send that cannot be matched against the policies: fails it if one that removes content
   * could cover it.
   *
   * @param destination null if that is unknown too
   */
  void refuseIfCovered(@Nullable Address destination, String reason) throws RemovalFailure;

  /** Signals that a send must fail, since content that a policy removes could not be removed. */
  final class RemovalFailure extends Exception {
    public RemovalFailure(String message) {
      super(message, null, false, false);
    }
  }
}
