package sluice.enforcement.drop;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.policy.resolve.DropRules;

/** The drop rules that can touch one waiting message now. Immutable. */
public final class Ruling {
  final DropRules rules;
  final long waitedNanos;

  /** Its arrival was missed, so its age is too rough to tell which of two is older. */
  final boolean cameUnseen;

  /** Null where the key is not set, or the message is spared. */
  final @Nullable Policy maxDelayFrom;

  final @Nullable Policy maxBacklogFrom;
  final @Nullable Policy replaceFrom;

  /** For how much longer it is kept whatever the rules; 0 or less for not at all. */
  final long reprieveNanos;

  /** Takes which rules spare it, since they were added while it waited. */
  public Ruling(
      DropRules rules,
      long waitedNanos,
      boolean cameUnseen,
      Predicate<Policy> spares,
      long reprieveNanos) {
    this.rules = rules;
    this.waitedNanos = waitedNanos;
    this.cameUnseen = cameUnseen;
    this.maxDelayFrom = unless(spares, rules.maxDelayFrom);
    this.maxBacklogFrom = unless(spares, rules.maxBacklogFrom);
    this.replaceFrom = unless(spares, rules.replaceFrom);
    this.reprieveNanos = reprieveNanos;
  }

  /**
   * Until {@code max-delay} drops it: negative once that is past, and {@link Long#MAX_VALUE} for
   * never.
   */
  public long nanosLeft() {
    if (maxDelayFrom == null) {
      return Long.MAX_VALUE;
    }
    long left = rules.maxDelayNanos - waitedNanos;
    return reprieveNanos > 0 ? Math.max(left, reprieveNanos) : left;
  }

  boolean isSpared() {
    return maxDelayFrom != rules.maxDelayFrom
        || maxBacklogFrom != rules.maxBacklogFrom
        || replaceFrom != rules.replaceFrom;
  }

  private static @Nullable Policy unless(Predicate<Policy> spares, @Nullable Policy rule) {
    return rule == null || spares.test(rule) ? null : rule;
  }
}
