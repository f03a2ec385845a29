package sluice.policy.resolve;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;

/** The effective settings for a message at one stage, and which policy gave each. Immutable. */
public final class Verdict {
  public final int importance;

  /** Null where the default holds, or the message brought its importance from an earlier run. */
  public final @Nullable Policy importanceFrom;

  /** The policy whose modifiers count. */
  public final @Nullable Policy modifiedBy;

  /** Every policy whose limit applies. */
  public final List<Policy> limitedBy;

  public final @Nullable Policy guaranteedBy;
  public final @Nullable Policy fairFrom;
  public final @Nullable Policy windowFrom;

  /** Every policy that matched, in order of precedence. */
  public final List<Policy> matched;

  /** What a publication takes along to its dispatch. */
  public final Carried carried;

  /**
   * Resolves each setting by itself.
   *
   * @param matching best first
   * @param brought what the message has from its publication
   */
  Verdict(
      Operation operation,
      List<Candidate> matching,
      int jmsPriority,
      boolean persistent,
      Carried brought) {
    Set<Policy> all = new LinkedHashSet<>();
    Set<Policy> limits = new LinkedHashSet<>();
    Candidate ranking = null;
    Policy guarantee = null;
    Policy fair = null;
    Policy window = null;
    Policy modifier = null;
    boolean rankedAtThisStage = false;
    for (Candidate candidate : matching) {
      Policy policy = candidate.policy;
      // Without an operation key, importance is for every stage, modifiers are for publishers, and
      // all else for subscribers.
      boolean paces = candidate.match.namesOperation || operation == Operation.SUBSCRIBE;
      boolean modifies = policy.modifiers != null && operation == Operation.PUBLISH;
      if (paces || modifies || policy.importance != null) {
        all.add(policy);
      }
      if (policy.importance != null) {
        ranking = ranking == null ? candidate : ranking;
        rankedAtThisStage |= candidate.match.namesOperation;
      }
      if (paces && policy.limit != null) {
        limits.add(policy);
      }
      guarantee = firstOf(guarantee, policy, paces && policy.guarantee != null);
      fair = firstOf(fair, policy, operation == Operation.SUBSCRIBE && policy.fairBy != null);
      window = firstOf(window, policy, operation == Operation.SUBSCRIBE && policy.window != null);
      modifier = firstOf(modifier, policy, modifies);
    }
    int own =
        ranking == null
            ? Importance.DEFAULT
            : requireNonNull(ranking.policy.importance).levelFor(jmsPriority);
    Policy ownFrom = ranking == null ? null : ranking.policy;
    if (operation == Operation.PUBLISH) {
      importance =
          modifier == null || !persistent
              ? own
              : Carried.shift(
                  own, requireNonNull(modifier.modifiers).archive, modifier.maxImportance);
      importanceFrom = ownFrom;
      modifiedBy = modifier;
      carried =
          Carried.of(
              own, ranking != null && ranking.match.namesOperation ? ownFrom : null, modifier);
    } else {
      Carried counts = rankedAtThisStage ? Carried.NOTHING : brought;
      importance = counts.appliedTo(own);
      importanceFrom = counts.hasImportance() ? counts.importanceFrom : ownFrom;
      modifiedBy = counts.modifiedBy;
      carried = Carried.NOTHING;
      Stream.of(importanceFrom, modifiedBy).filter(Objects::nonNull).forEach(all::add);
    }
    limitedBy = Collections.unmodifiableList(new ArrayList<>(limits));
    guaranteedBy = guarantee;
    fairFrom = fair;
    windowFrom = window;
    matched = Collections.unmodifiableList(new ArrayList<>(all));
  }

  private static @Nullable Policy firstOf(@Nullable Policy earlier, Policy policy, boolean setsIt) {
    return earlier == null && setsIt ? policy : earlier;
  }
}
