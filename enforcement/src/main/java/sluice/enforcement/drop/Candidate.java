package sluice.enforcement.drop;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;

/** A waiting message that a sweep has looked at, and what the sweep has decided for it. */
final class Candidate<T extends Waiting> {
  final T message;
  final Ruling ruling;

  /** Counted from the head of the queue. */
  final int position;

  @Nullable Drop<T> drop;

  /** The drop whose place it takes. */
  @Nullable Drop<T> inherited;

  Candidate(T message, Ruling ruling, int position) {
    this.message = message;
    this.ruling = ruling;
    this.position = position;
  }

  /** False if it must be kept, since the expiry path that it would take has no room. */
  boolean tryDrop(Drop.Cause cause, Policy rule, Survey.Judge judge) {
    Drop<T> wanted = new Drop<>(message, cause, rule, ruling.rules);
    if (wanted.expires && !judge.canExpire(message)) {
      return false;
    }
    drop = wanted;
    return true;
  }
}
