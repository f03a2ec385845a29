package sluice.enforcement.drop;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.spi.drop.Drop;
import sluice.spi.drop.WaitingMessage;

/** A waiting message that a drop scan has examined, and what the scan has decided for it. */
final class DropCandidate<T extends WaitingMessage> {
  final T message;
  final ApplicableDropRules applicable;

  /** Counted from the head of the queue. */
  final int position;

  @Nullable Drop<T> drop;

  /** The drop whose place it takes. */
  @Nullable Drop<T> inherited;

  DropCandidate(T message, ApplicableDropRules applicable, int position) {
    this.message = message;
    this.applicable = applicable;
    this.position = position;
  }

  /**
   * Marks it to be dropped. False if it must be kept, since the expiry path that it would take has
   * no room.
   */
  boolean tryDrop(Drop.Cause cause, Policy rule, PolicyDropScan.Context context) {
    Drop<T> wanted = new Drop<>(message, cause, rule.name, applicable.expires(cause));
    if (wanted.expires && !context.canExpire(message)) {
      return false;
    }
    drop = wanted;
    return true;
  }
}
