package sluice.policy.resolve;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.DropAction;
import sluice.policy.model.Policy;

/** The settings that can drop a message, each with the policy that gave it. Immutable. */
public final class DropRules {
  public static final DropRules NONE = new DropRules(Collections.emptyList());

  /** These are null where no policy sets the key, or the winning one switches it off. */
  public final @Nullable Policy maxDelayFrom;

  public final @Nullable Policy maxBacklogFrom;
  public final @Nullable Policy replaceFrom;
  public final @Nullable Policy onDropFrom;

  /** 0 for no limit. */
  public final long maxDelayNanos;

  /**
   * Picks each setting from the first policy that has it. The policies come in order of precedence.
   */
  DropRules(List<Policy> policies) {
    Policy delay = first(policies, policy -> policy.maxDelayNanos != null);
    Policy backlog = first(policies, policy -> policy.maxBacklog != null);
    Policy replace = first(policies, policy -> policy.replace != null);
    maxDelayNanos = delay == null ? 0 : requireNonNull(delay.maxDelayNanos);
    maxDelayFrom = maxDelayNanos == 0 ? null : delay;
    maxBacklogFrom =
        backlog == null || requireNonNull(backlog.maxBacklog).amount == 0 ? null : backlog;
    replaceFrom = replace == null || !requireNonNull(replace.replace).isOn ? null : replace;
    onDropFrom = first(policies, policy -> policy.onDrop != null);
  }

  public static boolean areSetBy(Policy policy) {
    return policy.maxDelayNanos != null
        || policy.maxBacklog != null
        || policy.replace != null
        || policy.onDrop != null;
  }

  public DropAction onDrop(DropAction usual) {
    return onDropFrom == null ? usual : requireNonNull(onDropFrom.onDrop);
  }

  private static @Nullable Policy first(List<Policy> policies, Predicate<Policy> setsIt) {
    return policies.stream().filter(setsIt).findFirst().orElse(null);
  }
}
