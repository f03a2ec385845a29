package sluice.policy.resolve;

import java.util.Comparator;
import sluice.policy.match.Match;
import sluice.policy.match.Subject;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/** A policy that matches a subject, perhaps only for some messages. */
final class Candidate {
  /** The order of precedence, winner first. */
  static final Comparator<Candidate> BEST_FIRST =
      Comparator.<Candidate, Boolean>comparing(c -> !c.policy.included)
          .thenComparingInt(c -> c.policy.precedence)
          .thenComparingInt(c -> c.match.keys)
          .thenComparingInt(c -> c.match.literals)
          .thenComparingInt(Candidate::nominalImportance)
          .thenComparingInt(c -> c.position)
          .reversed();

  final Policy policy;
  final Match match;

  /** Whether it has a limit that applies to this client. */
  final boolean limits;

  private final int position;

  Candidate(Policy policy, Match match, int position, Subject subject) {
    this.limits = policy.limit != null && BrokerLinks.applies(policy, policy.limit, subject);
    this.policy = policy;
    this.match = match;
    this.position = position;
  }

  private int nominalImportance() {
    return nominalImportance(policy);
  }

  static int nominalImportance(Policy policy) {
    Importance importance = policy.importance;
    return importance == null || importance.dependsOnMessage()
        ? Importance.DEFAULT
        : importance.levelFor(0);
  }
}
