package sluice.policy.resolve;

import sluice.policy.match.MatchContext;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;

/**
 * Decides whether to trust the importance code stored in a message, at one address. A producer can
 * write any code into a message while the agent is absent, so a code counts only if the policy in
 * force could give it to some producer there.
 */
final class StoredImportanceValidator {
  /** Whether the importance can differ between producers. If not, no code is needed. */
  private boolean dependsOnProducer;

  /** One bit for each importance that a message can be given when published. */
  private int levels;

  private boolean raises;
  private boolean lowers;
  private boolean alwaysRanked;

  StoredImportanceValidator(PolicySnapshot snapshot, MatchContext context) {
    boolean rankedForAll = false;
    boolean rankedAtEveryStage = false;
    for (Policy policy : snapshot.policies) {
      if ((policy.importance == null && policy.modifiers == null)
          || !policy.when.mayMatchAt(context)) {
        continue;
      }
      dependsOnProducer |= policy.when.picksClients();
      raises |= policy.modifiers != null && policy.modifiers.match > 0;
      lowers |= policy.modifiers != null && policy.modifiers.match < 0;
      if (policy.importance != null && policy.namesPublishing()) {
        levels |= SortRequirements.levelsOf(policy);
        rankedForAll |= policy.when.matchesEveryPublicationAt(context);
      } else if (policy.importance != null) {
        rankedAtEveryStage = true; // If this one wins, the message carries no importance.
      }
    }
    alwaysRanked = rankedForAll && !rankedAtEveryStage;
  }

  boolean trusts(PublishedImportance stored) {
    return dependsOnProducer
        && (stored.hasImportance() ? (levels & 1 << stored.importance) != 0 : !alwaysRanked)
        && (stored.shift == 0 || (stored.shift > 0 ? raises : lowers));
  }
}
