package sluice.enforcement.drop;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.DropAction;
import sluice.policy.model.Policy;
import sluice.policy.resolve.DropRules;

/** A decision to drop one message from its queue, with the cause and the policy behind it. */
public final class Drop<T extends WaitingMessage> {
  /** The key of the policy that asks for it. */
  public enum Cause {
    MAX_DELAY("max-delay", DropAction.EXPIRE),
    MAX_BACKLOG("max-backlog", DropAction.EXPIRE),
    REPLACE("replace", DropAction.DISCARD);

    public final String key;
    private final DropAction usual;

    Cause(String key, DropAction usual) {
      this.key = key;
      this.usual = usual;
    }

    boolean expiresUnder(DropRules rules) {
      return rules.onDrop(usual) == DropAction.EXPIRE;
    }
  }

  public final T message;
  public final Cause cause;
  public final Policy policy;

  /** Whether it takes the broker's expiry path. */
  public final boolean expires;

  private @Nullable T successor;

  Drop(T message, Cause cause, Policy policy, DropRules rules) {
    this.message = message;
    this.cause = cause;
    this.policy = policy;
    this.expires = cause.expiresUnder(rules);
  }

  /** The newer message that moves up to its position in the queue, if any. */
  public @Nullable T successor() {
    return successor;
  }

  void leavePlaceTo(T newer) {
    successor = newer;
  }
}
