package sluice.policy.resolve;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/** The effective settings for a message at one stage, and which policy gave each. Immutable. */
public final class Verdict {
  public final int importance;

  /** Null where the default holds. */
  public final @Nullable Policy importanceFrom;

  /** Every policy whose limit applies. */
  public final List<Policy> limitedBy;

  public final @Nullable Policy guaranteedBy;

  /** Every policy that matched, in order of precedence. */
  public final List<Policy> matched;

  /** Whether the importance came from a policy that names this stage's operation. */
  final boolean rankedForOperation;

  /**
   * Resolves each setting by itself.
   *
   * @param matching best first
   * @param published the verdict of the publish stage, if that gave the message an importance
   */
  Verdict(
      Operation operation, List<Candidate> matching, int jmsPriority, @Nullable Verdict published) {
    Set<Policy> all = new LinkedHashSet<>();
    Set<Policy> limits = new LinkedHashSet<>();
    Candidate ranking = null;
    Policy guarantee = null;
    boolean rankedAtThisStage = false;
    for (Candidate candidate : matching) {
      Policy policy = candidate.policy;
      // Without an operation key, importance is for every stage and all else for subscribers.
      boolean paces = candidate.match.namesOperation || operation == Operation.SUBSCRIBE;
      if (paces || policy.importance != null) {
        all.add(policy);
      }
      if (policy.importance != null) {
        ranking = ranking == null ? candidate : ranking;
        rankedAtThisStage |= candidate.match.namesOperation;
      }
      if (paces && policy.limit != null) {
        limits.add(policy);
      }
      if (paces && policy.guarantee != null && guarantee == null) {
        guarantee = policy;
      }
    }
    if (published != null && !rankedAtThisStage) {
      importance = published.importance;
      importanceFrom = published.importanceFrom;
      all.add(requireNonNull(published.importanceFrom));
    } else if (ranking != null) {
      importance = requireNonNull(ranking.policy.importance).levelFor(jmsPriority);
      importanceFrom = ranking.policy;
    } else {
      importance = Importance.DEFAULT;
      importanceFrom = null;
    }
    rankedForOperation = ranking != null && ranking.match.namesOperation;
    limitedBy = Collections.unmodifiableList(new ArrayList<>(limits));
    guaranteedBy = guarantee;
    matched = Collections.unmodifiableList(new ArrayList<>(all));
  }
}
