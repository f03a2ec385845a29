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
import sluice.policy.match.ImmutableLists;
import sluice.policy.model.BreakerRule;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.RetryRule;
import sluice.spi.message.Operation;

/**
 * The settings that apply to a message as it is published or dispatched, and the policy that gave
 * each. Immutable.
 */
public final class EffectiveSettings {
  public final int importance;

  /**
   * The policy that gave the importance. Null for the default, or if the importance was stored with
   * the message in an earlier run.
   */
  public final @Nullable Policy importanceFrom;

  /** The policy whose modifiers count. */
  public final @Nullable Policy modifiedBy;

  /** Every policy whose limit applies. */
  public final List<Policy> limitedBy;

  /** The override whose rate takes the place of all others, if one matches. */
  private final @Nullable Policy ratesFrom;

  public final @Nullable Policy guaranteedBy;
  public final @Nullable Policy fairFrom;

  /** These three are null where no policy sets the key, or the winning one switches it off. */
  public final @Nullable Policy pausedBy;

  public final @Nullable Policy retryFrom;
  public final @Nullable Policy breakerFrom;

  public final @Nullable Policy windowFrom;
  public final @Nullable Policy jmsPriorityFrom;
  public final @Nullable Policy asyncFrom;
  public final @Nullable Policy leaseFrom;
  public final @Nullable Policy shapeFrom;
  public final @Nullable Policy targetFrom;
  public final DropRules drops;

  /** Whether {@code fair}, a limit's {@code per} or {@code replace} goes by a property. */
  public final boolean namesProperties;

  /** Every policy that matched, in order of precedence. */
  public final List<Policy> matched;

  /**
   * The policies whose metrics count the message: all that matched and, when it is published, also
   * those that will apply to whichever subscriber gets it.
   */
  public final List<Policy> countedBy;

  /** The importance and shift that a published message carries to its dispatch. */
  public final PublishedImportance published;

  /**
   * Resolves each setting separately.
   *
   * @param shared whether another consumer could take the message
   * @param matching the matching policies, in order of precedence
   * @param fromPublish the importance and shift that the message was given when published
   */
  EffectiveSettings(
      Operation operation,
      boolean shared,
      List<CandidatePolicy> matching,
      int jmsPriority,
      int inherited,
      boolean persistent,
      PublishedImportance fromPublish) {
    Set<Policy> all = new LinkedHashSet<>();
    Set<Policy> limits = new LinkedHashSet<>();
    Set<Policy> awaiting = new LinkedHashSet<>();
    CandidatePolicy ranking = null;
    Policy guarantee = null;
    Policy fair = null;
    Policy pause = null;
    Policy retry = null;
    Policy breaker = null;
    Policy window = null;
    Policy modifier = null;
    Policy prioritizer = null;
    Policy async = null;
    Policy lease = null;
    Policy shape = null;
    Policy target = null;
    Policy rates = null;
    List<Policy> dropping = new ArrayList<>(0);
    boolean rankedAtThisStage = false;
    for (CandidatePolicy candidate : matching) {
      Policy policy = candidate.policy;
      // Without an operation key, importance applies to every operation, settings about sends apply
      // to producers, and all others to subscribers.
      boolean paces = candidate.match.namesOperation || operation == Operation.SUBSCRIBE;
      boolean publishes = operation == Operation.PUBLISH;
      boolean subscribes = operation == Operation.SUBSCRIBE;
      boolean modifies = publishes && policy.modifiers != null;
      boolean prioritizes = publishes && policy.setsJmsPriority != null;
      boolean defers = publishes && policy.async != null;
      boolean limitsHere =
          candidate.limits
              && (candidate.match.namesOperation || operation == policy.limitedByDefault());
      if (paces || modifies || prioritizes || defers || limitsHere || policy.importance != null) {
        all.add(policy);
      } else if (publishes && !policy.when.picksClients()) {
        awaiting.add(policy);
      }
      if (policy.importance != null) {
        ranking = ranking == null ? candidate : ranking;
        rankedAtThisStage |= candidate.match.namesOperation;
      }
      rates = firstOf(rates, policy, limitsHere && policy.replacesRates());
      if (limitsHere
          && (rates == null || rates == policy || requireNonNull(policy.limit).countsWork())) {
        limits.add(policy);
      }
      guarantee =
          firstOf(
              guarantee,
              policy,
              paces
                  && (policy.guarantee != null || (subscribes && policy.guaranteedShare != null)));
      fair = firstOf(fair, policy, subscribes && policy.fair != null);
      pause = firstOf(pause, policy, subscribes && candidate.setsPause);
      // These act on a message that waits, when it is not known who will take it.
      boolean forAnyConsumer = subscribes && !(shared && policy.when.picksClients());
      retry = firstOf(retry, policy, forAnyConsumer && policy.retry != null);
      breaker = firstOf(breaker, policy, forAnyConsumer && policy.breaker != null);
      window = firstOf(window, policy, subscribes && policy.window != null);
      target = firstOf(target, policy, subscribes && policy.targetNanos != null);
      modifier = firstOf(modifier, policy, modifies);
      prioritizer = firstOf(prioritizer, policy, prioritizes);
      async = firstOf(async, policy, defers);
      shape = firstOf(shape, policy, paces && policy.shape != null);
      if (paces
          && operation != Operation.QUERY
          && DropRules.areSetBy(policy)
          && (publishes || !shared || !policy.when.picksClients())) {
        dropping.add(policy);
      }
      lease = firstOf(lease, policy, subscribes && policy.leaseNanos != null);
    }
    Importance given = ranking == null ? null : ranking.policy.importance;
    int own =
        given == null
            ? Importance.DEFAULT
            : given.levelFor(given.inherits() ? inherited : jmsPriority);
    Policy ownFrom = ranking == null ? null : ranking.policy;
    if (operation == Operation.PUBLISH) {
      importance =
          modifier == null || !persistent
              ? own
              : PublishedImportance.shift(
                  own, requireNonNull(modifier.modifiers).archive, modifier.maxImportance);
      importanceFrom = ownFrom;
      modifiedBy = modifier;
      published =
          PublishedImportance.of(
              own, ranking != null && ranking.match.namesOperation ? ownFrom : null, modifier);
    } else {
      PublishedImportance counts = rankedAtThisStage ? PublishedImportance.NOTHING : fromPublish;
      importance = counts.appliedTo(own);
      importanceFrom = counts.hasImportance() ? counts.importanceFrom : ownFrom;
      modifiedBy = counts.modifiedBy;
      published = PublishedImportance.NOTHING;
      Stream.of(importanceFrom, modifiedBy).filter(Objects::nonNull).forEach(all::add);
    }
    limitedBy = ImmutableLists.copyOf(limits);
    ratesFrom = rates;
    guaranteedBy = guarantee;
    fairFrom = fair;
    pausedBy = pause != null && requireNonNull(pause.pause) ? pause : null;
    retryFrom = retry != null && retry.retry != RetryRule.OFF ? retry : null;
    breakerFrom = breaker != null && breaker.breaker != BreakerRule.OFF ? breaker : null;
    windowFrom = window;
    jmsPriorityFrom = prioritizer;
    asyncFrom = async;
    leaseFrom = lease;
    shapeFrom = shape;
    targetFrom = target;
    drops = dropping.isEmpty() ? DropRules.NONE : new DropRules(dropping);
    matched = ImmutableLists.copyOf(all);
    namesProperties =
        operation != Operation.QUERY
            && matched.stream().anyMatch(policy -> !policy.keyProperties.isEmpty());
    countedBy = awaiting.isEmpty() || !all.addAll(awaiting) ? matched : ImmutableLists.copyOf(all);
  }

  /**
   * The rates that apply of one of {@link #limitedBy}: none where an override has replaced them.
   */
  public List<Rate> ratesOf(Policy limited) {
    return ratesFrom == null || ratesFrom == limited
        ? requireNonNull(limited.limit).rates
        : Collections.emptyList();
  }

  private static @Nullable Policy firstOf(@Nullable Policy earlier, Policy policy, boolean setsIt) {
    return earlier == null && setsIt ? policy : earlier;
  }
}
