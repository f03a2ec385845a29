package sluice.spi.drop;

import org.jspecify.annotations.Nullable;

/** A decision to drop one message from its queue, with the cause and the policy behind it. */
public final class Drop<T extends WaitingMessage> {
  /** The key of the policy that asks for it. */
  public enum Cause {
    MAX_DELAY("max-delay"),
    MAX_BACKLOG("max-backlog"),
    REPLACE("replace");

    public final String key;

    Cause(String key) {
      this.key = key;
    }
  }

  public final T message;
  public final Cause cause;

  /** The policy's name. */
  public final String policy;

  /** Whether it takes the broker's expiry path. */
  public final boolean expires;

  private @Nullable T successor;

  public Drop(T message, Cause cause, String policy, boolean expires) {
    this.message = message;
    this.cause = cause;
    this.policy = policy;
    this.expires = expires;
  }

  /** The newer message that moves up to its position in the queue, if any. */
  public @Nullable T successor() {
    return successor;
  }

  public void leavePlaceTo(T newer) {
    successor = newer;
  }
}
