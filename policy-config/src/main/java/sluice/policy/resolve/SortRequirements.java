package sluice.policy.resolve;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.policy.match.MatchContext;
import sluice.policy.model.FairShare;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.order.SortOrder;

/**
 * Says whether the messages that wait for one consumer, or in one queue, need sorting: which
 * importances they can have, and whether {@code fair} applies. In doubt it includes more.
 */
public final class SortRequirements implements SortOrder {
  private static final int ALL_LEVELS = (1 << Importance.LEVELS) - 1;

  /** One bit for each importance that they can have. */
  public final int levels;

  /** The importance of a message that no policy singles out. */
  public final int usual;

  public final boolean fair;

  /** The policies that need a scheduler for these messages, in order of precedence. */
  private final List<Policy> scheduling;

  /** The ages in nanoseconds at which a waiting message can come under other policies. */
  public final SortedSet<Long> ages = new TreeSet<>();

  /** What the shares count in the whole queue, if it is {@link #fair}. */
  public final FairShare.Cost cost;

  /** Equal for two snapshots that order these messages alike. */
  public final String basis;

  private SortRequirements(
      int levels, int usual, boolean fair, List<Policy> scheduling, String basis) {
    this.scheduling = scheduling;
    scheduling.forEach(policy -> ages.addAll(policy.when.ages()));
    this.cost =
        scheduling.stream()
            .map(policy -> policy.fair)
            .filter(Objects::nonNull)
            .map(share -> share.cost)
            .findFirst()
            .orElse(FairShare.Cost.MESSAGES);
    this.levels = levels;
    this.usual = usual;
    this.fair = fair;
    this.basis = basis;
  }

  /**
   * The requirements of a queue or subscription that takes messages from any number of
   * destinations.
   */
  public static SortRequirements ofAnyAddress(PolicySnapshot snapshot) {
    int levels = 1 << Importance.DEFAULT;
    boolean fair = false;
    List<Policy> sorting =
        snapshot.sorts
            ? snapshot.policies.stream().filter(Policy::sorts).collect(Collectors.toList())
            : Collections.emptyList();
    for (Policy policy : sorting) {
      levels |= levelsOf(policy);
      fair |= policy.fair != null;
    }
    return new SortRequirements(
        withShifts(levels, sorting),
        Importance.DEFAULT,
        fair,
        sorting.stream().filter(Policy::schedules).collect(Collectors.toList()),
        basisOf(sorting, snapshot));
  }

  /**
   * The requirements at one address, from the policies that match at dispatch, in order of
   * precedence.
   */
  static SortRequirements of(
      PolicySnapshot snapshot,
      MatchContext context,
      List<CandidatePolicy> candidates,
      boolean shared) {
    List<Policy> sorting = new ArrayList<>();
    List<Policy> scheduling = new ArrayList<>();
    int levels = 0;
    int usual = Importance.DEFAULT;
    boolean settled = false;
    boolean fair = false;
    boolean ranksDispatch = false;
    for (CandidatePolicy candidate : candidates) {
      Policy policy = candidate.policy;
      if (policy.sorts()) {
        sorting.add(policy);
      }
      fair |= policy.fair != null;
      if (policy.schedules() && !(shared && policy.when.picksClients())) {
        scheduling.add(policy);
      }
      ranksDispatch |= policy.importance != null && candidate.match.namesOperation;
      if (policy.importance != null && !settled) {
        levels |= levelsOf(policy);
        settled = candidate.match.test == null;
        usual = settled ? CandidatePolicy.nominalImportance(policy) : usual;
      }
    }
    levels |= settled ? 0 : 1 << Importance.DEFAULT;
    int published = 0;
    boolean alwaysPublished = false;
    for (int i = 0; snapshot.ranksPublications && i < snapshot.policies.size(); i++) {
      Policy policy = snapshot.policies.get(i);
      if (policy.ranksPublications() && policy.when.mayMatchAt(context)) {
        sorting.add(policy);
        published |= policy.namesPublishing() ? levelsOf(policy) : 0;
        alwaysPublished |=
            policy.importance != null && policy.when.matchesEveryPublicationAt(context);
      }
    }
    // A policy without an operation key could still beat the publish policy.
    boolean ownIsMoot = alwaysPublished && !ranksDispatch && levels == 1 << Importance.DEFAULT;
    return new SortRequirements(
        withShifts(ownIsMoot ? published : levels | published, sorting),
        usual,
        fair,
        scheduling,
        basisOf(sorting, snapshot));
  }

  @Override
  public boolean sortsWithinLevel() {
    return fair;
  }

  @Override
  public boolean needsSorting() {
    return fair || Integer.bitCount(levels) > 1;
  }

  @Override
  public boolean isScheduled() {
    return !scheduling.isEmpty();
  }

  /** The same for a queue that is only sorted, and leaves all holding back to its gates. */
  public SortRequirements unscheduled() {
    return isScheduled()
        ? new SortRequirements(levels, usual, fair, Collections.emptyList(), basis + "unscheduled")
        : this;
  }

  public SortRequirements and(SortRequirements other) {
    return other.basis.equals(basis) || other.basis.isEmpty()
        ? this
        : new SortRequirements(
            levels | other.levels,
            usual,
            fair || other.fair,
            Stream.concat(scheduling.stream(), other.scheduling.stream())
                .distinct()
                .collect(Collectors.toList()),
            basis.contains(other.basis) ? basis : basis + other.basis);
  }

  static int levelsOf(Policy policy) {
    Importance importance = policy.importance;
    if (importance == null) {
      return 0;
    }
    int highest = 1 << importance.levelFor(Importance.HIGHEST);
    return importance.dependsOnMessage() ? 2 * highest - 1 : highest;
  }

  private static int withShifts(int levels, List<Policy> policies) {
    int shifted = levels;
    for (Policy policy : policies) {
      int shift = policy.modifiers == null ? 0 : policy.modifiers.match;
      shifted |= shift > 0 ? levels << 1 : shift < 0 ? levels >> 1 : 0;
    }
    return shifted & ALL_LEVELS;
  }

  private static String basisOf(List<Policy> policies, PolicySnapshot snapshot) {
    StringBuilder basis = new StringBuilder();
    for (Policy policy : policies) {
      basis.append(
          Arrays.asList(
              policy.when, policy.precedence, levelsOf(policy), policy.fair, policy.modifiers));
      if (policy.schedules()) {
        // A limit's figures are left out, since the scheduler looks them up as it goes.
        Limit limit = policy.limit;
        basis.append(
            Arrays.asList(
                policy.pause,
                policy.retry,
                policy.breaker,
                policy.guaranteedShare,
                policy.replace,
                policy.limitsPartOfAQueue(),
                limit == null ? null : limit.sharedBy() + Math.min(limit.inFlight, 2)));
      }
    }
    if (policies.stream().anyMatch(Policy::limitsPartOfAQueue)) {
      snapshot.policies.stream()
          .filter(Policy::replacesRates)
          .forEach(override -> basis.append(override.when));
    }
    return policies.isEmpty() ? "" : basis.append(snapshot.fields).toString();
  }
}
