package sluice.policy.resolve;

import java.util.Comparator;
import sluice.policy.match.MatchContext;
import sluice.policy.match.MatchResult;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/** A policy that matches a client and address, though perhaps only for some messages. */
final class CandidatePolicy {
  /** The order of precedence, winner first. */
  static final Comparator<CandidatePolicy> BEST_FIRST =
      Comparator.<CandidatePolicy, Boolean>comparing(c -> c.policy.overrides)
          .thenComparing(c -> !c.policy.included)
          .thenComparingInt(c -> c.policy.precedence)
          .thenComparingInt(c -> c.match.keys)
          .thenComparingInt(c -> c.match.literals)
          .thenComparingInt(c -> nominalImportance(c.policy))
          .thenComparingInt(c -> c.position)
          .reversed();

  final Policy policy;
  final MatchResult match;

  /** Whether it has a limit that applies to this client. */
  final boolean limits;

  /** Whether it has a {@code pause} key that applies to this client. */
  final boolean setsPause;

  private final int position;

  CandidatePolicy(Policy policy, MatchResult match, int position, MatchContext context) {
    this.limits = policy.limit != null && BrokerLinkLimits.applies(policy, policy.limit, context);
    this.setsPause = policy.pause != null && BrokerLinkLimits.pauses(policy, context);
    this.policy = policy;
    this.match = match;
    this.position = position;
  }

  static int nominalImportance(Policy policy) {
    Importance importance = policy.importance;
    return importance == null || importance.dependsOnMessage()
        ? Importance.DEFAULT
        : importance.levelFor(0);
  }
}
