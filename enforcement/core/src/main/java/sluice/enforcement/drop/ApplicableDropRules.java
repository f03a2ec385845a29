package sluice.enforcement.drop;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.DropAction;
import sluice.policy.model.Policy;
import sluice.policy.resolve.DropRules;
import sluice.spi.drop.Drop;

/** The drop rules that apply to one waiting message now. Immutable. */
public final class ApplicableDropRules {
  final DropRules rules;
  final int importance;
  final long waitedNanos;

  /** How long it had waited in other brokers, which counts only toward {@code max-delay}. */
  private final long carriedNanos;

  /** Its arrival was missed, so its age is too rough to tell which of two is older. */
  final boolean cameUnseen;

  /** Null where the key is not set, or the message is spared. */
  final @Nullable Policy maxDelayFrom;

  final @Nullable Policy maxBacklogFrom;
  final @Nullable Policy replaceFrom;

  /** For how much longer it is kept whatever the rules; 0 or less for not at all. */
  final long reprieveNanos;

  /** Tells whether a rule spares a message, since it came to apply while the message waited. */
  public interface Exemption {
    /**
     * Whether the message is exempt from the rule.
     *
     * @param key reads the rule for the same policy key from other settings
     */
    boolean spares(Policy rule, Function<DropRules, @Nullable Policy> key);
  }

  public ApplicableDropRules(
      DropRules rules,
      int importance,
      long waitedNanos,
      long carriedNanos,
      boolean cameUnseen,
      Exemption exemption,
      long reprieveNanos) {
    this.importance = importance;
    this.rules = rules;
    this.waitedNanos = waitedNanos;
    this.carriedNanos = carriedNanos;
    this.cameUnseen = cameUnseen;
    this.maxDelayFrom = unlessSpared(exemption, rules, any -> any.maxDelayFrom);
    this.maxBacklogFrom = unlessSpared(exemption, rules, any -> any.maxBacklogFrom);
    this.replaceFrom = unlessSpared(exemption, rules, any -> any.replaceFrom);
    this.reprieveNanos = reprieveNanos;
  }

  /**
   * The time until {@code max-delay} drops it: negative once that is past, and {@link
   * Long#MAX_VALUE} for never.
   */
  public long nanosLeft() {
    if (maxDelayFrom == null) {
      return Long.MAX_VALUE;
    }
    long left = rules.maxDelayNanos - waitedNanos - carriedNanos;
    return reprieveNanos > 0 ? Math.max(left, reprieveNanos) : left;
  }

  /** Whether a drop for that cause would take the broker's expiry path. */
  public boolean expires(Drop.Cause cause) {
    return rules.onDrop(cause == Drop.Cause.REPLACE ? DropAction.DISCARD : DropAction.EXPIRE)
        == DropAction.EXPIRE;
  }

  boolean isSpared() {
    return maxDelayFrom != rules.maxDelayFrom
        || maxBacklogFrom != rules.maxBacklogFrom
        || replaceFrom != rules.replaceFrom;
  }

  private static @Nullable Policy unlessSpared(
      Exemption exemption, DropRules rules, Function<DropRules, @Nullable Policy> key) {
    Policy rule = key.apply(rules);
    return rule == null || exemption.spares(rule, key) ? null : rule;
  }
}
