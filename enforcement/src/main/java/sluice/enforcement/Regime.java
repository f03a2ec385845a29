package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.enforcement.drop.Arrivals;
import sluice.enforcement.feedback.Bottleneck;
import sluice.enforcement.feedback.Target;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.permit.Headcount;
import sluice.enforcement.schedule.Slice;
import sluice.enforcement.schedule.Stage;
import sluice.enforcement.trial.Trial;
import sluice.policy.match.Operation;
import sluice.policy.model.Budget;
import sluice.policy.model.Link;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;

/**
 * A snapshot with its buckets. What a reload leaves unchanged is taken over from the regime before,
 * so that reloading neither forgives a debt nor grants a new burst.
 */
final class Regime {
  private static final long FROM_THE_START = Long.MIN_VALUE;
  private static final Bottleneck[] NO_BOTTLENECKS = {};

  final Snapshot snapshot;
  final String node;

  /** Whether what passes is counted, as it is in every mode but {@code off}. */
  final boolean measures;

  /** Whether a broker matches each publication, which costs it more than it needs otherwise. */
  final boolean countsPublications;

  /** The regime of the snapshot's trial, if it has one. */
  volatile @Nullable Regime trial;

  /** Whether the trial needs the size of an application's messages. */
  final boolean triesBytes;

  /** In a trial, whether capacities and links are tried too. Otherwise they have really acted. */
  final boolean hasPipes;

  final Ledger ledger;
  final Faults faults;
  final Trial shadows;
  final Headcount headcount = new Headcount();
  final Map<Stage, Bottleneck> bottlenecks = new LinkedHashMap<>();
  final Map<Policy, Target> targets = new LinkedHashMap<>();
  final Map<String, Slice> slices = new HashMap<>();
  private final boolean isTrial;
  final boolean gatesConsumers;
  final boolean watchesLines;
  final boolean pacesProducers;
  final int highestPublished;
  final boolean gatesSends;
  final boolean gatesBrowsers;

  private final LongSupplier clock;
  private final Map<Checkpoint, Stage> capacities = new EnumMap<>(Checkpoint.class);
  private final IdentityHashMap<Link, Stage> links = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, List<Allowances>> limits = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, String> ids = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, Map<Checkpoint, TokenBucket>> guarantees =
      new IdentityHashMap<>();

  private final IdentityHashMap<Policy, Long> addedNanos = new IdentityHashMap<>();

  /** Every stateful part, under a description that is equal only if the part can be taken over. */
  private final Map<String, Object> parts = new HashMap<>();

  /** Takes whether messages may be waiting that came under an earlier file, or none. */
  Regime(
      Snapshot snapshot,
      String node,
      Enforcer enforcer,
      @Nullable Regime before,
      boolean isReload) {
    this(snapshot, null, node, enforcer, before, isReload);
  }

  private Regime(
      Snapshot snapshot,
      @Nullable Snapshot triedFor,
      String node,
      Enforcer enforcer,
      @Nullable Regime before,
      boolean isReload) {
    this.isTrial = triedFor != null;
    this.hasPipes = triedFor == null ? snapshot.enforced : !triedFor.enforced;
    this.ledger = enforcer.ledger;
    this.faults = enforcer.faults;
    this.shadows = enforcer.trial;
    this.trial = trialOf(snapshot, node, enforcer, before);
    this.triesBytes =
        snapshot.mode == Mode.OBSERVE
            || (trial != null
                && snapshot.whole().policies.stream().anyMatch(Regime::observesBandwidth));
    this.measures = snapshot.mode != Mode.OFF;
    this.countsPublications =
        measures
            && (trial != null
                || snapshot.report.hasOutlet()
                || snapshot.fleet != null
                || snapshot.pacesProducers()
                || snapshot.policies.stream().anyMatch(Policy::namesPublishing));
    this.watchesLines = snapshot.drops || snapshot.measuresDemand;
    this.snapshot = snapshot;
    this.node = node;
    this.clock = enforcer.clock;
    this.gatesConsumers =
        snapshot.enforced
            && (snapshot.paces()
                || snapshot.sorts
                || watchesLines
                || snapshot.policies.stream()
                    .anyMatch(
                        policy ->
                            policy.window != null
                                || (policy.shape != null && policy.isForSubscribers())));
    this.pacesProducers = snapshot.enforced && snapshot.pacesProducers();
    this.gatesSends = (snapshot.enforced && snapshot.affectsSends()) || trial != null;
    this.gatesBrowsers =
        measures
            && snapshot.whole().policies.stream()
                .anyMatch(
                    policy ->
                        policy.limit != null && policy.when.operations().contains(Operation.QUERY));
    this.highestPublished = snapshot.highestPublished();
    Map<String, Object> old = before == null ? Collections.emptyMap() : before.parts;
    Map<String, Integer> twins = new HashMap<>();
    long now = clock.getAsLong();

    Rate dispatch = snapshot.capacity.dispatch;
    if (dispatch != null) {
      capacities.put(
          Checkpoint.DISPATCH,
          dispatchStage(old, Checkpoint.DISPATCH.pipe(), dispatch, true, enforcer));
    }
    addCapacity(old, Checkpoint.INGRESS, snapshot.capacity.ingress, enforcer);
    addCapacity(old, Checkpoint.SEND, snapshot.capacity.send, enforcer);

    dateDropRules(old, isReload ? now : FROM_THE_START);
    for (Link link : snapshot.links) {
      Rate rate = link.dispatch;
      if (rate != null) {
        links.put(link, dispatchStage(old, link.name, rate, false, enforcer));
      }
    }
    for (Policy policy : snapshot.policies) {

      Long target = policy.targetNanos;
      if (target != null && !isTrial) {
        targets.put(
            policy,
            part(
                old,
                "target " + policy.when + target + policy.name,
                Target.class,
                () -> new Target(policy.name, target, enforcer.stir)));
      }
      if (policy.limit == null && policy.guarantee == null) {
        continue;
      }
      // Its clauses identify a policy, since an unnamed one is called after a line that moves.
      String when = policy.when.toString();
      String id = when + twins.merge(when, 1, Integer::sum);
      ids.put(policy, id);
      if (policy.limit != null) {
        List<Allowances> each = new ArrayList<>();
        for (Rate rate : policy.limit.rates) {
          each.add(
              part(
                  old,
                  "limit " + id + policy.limit.sharedBy() + describe(rate),
                  Allowances.class,
                  () -> new Allowances(rate, now)));
        }
        limits.put(policy, each);
      }
      Rate guarantee = policy.guarantee;
      if (guarantee != null) {
        Map<Checkpoint, TokenBucket> each = new EnumMap<>(Checkpoint.class);
        for (Checkpoint checkpoint : Checkpoint.values()) {
          each.put(
              checkpoint,
              part(
                  old,
                  "guarantee " + checkpoint + id + describe(guarantee),
                  TokenBucket.class,
                  () -> new TokenBucket(guarantee, now)));
        }
        guarantees.put(policy, each);
      }
    }
  }

  /** Takes its own file, with other conditions for the trial. */
  void tryOut(Snapshot next, Enforcer enforcer) {
    trial = trialOf(next, node, enforcer, this);
  }

  /** The same across reloads, for as long as the policy's clauses are. */
  String idOf(Policy limited) {
    return requireNonNull(ids.get(limited));
  }

  /** Whether a reload added the drop rule after that arrival. */
  boolean spares(Policy rule, long arrivedNanos) {
    long added = addedNanos.getOrDefault(rule, FROM_THE_START);
    return added != FROM_THE_START && (arrivedNanos == Arrivals.UNSEEN || arrivedNanos - added < 0);
  }

  /** The moments at which {@link #spares} changes its answer. */
  long[] momentsOfAddedRules() {
    return addedNanos.values().stream()
        .mapToLong(Long::longValue)
        .filter(added -> added != FROM_THE_START)
        .distinct()
        .toArray();
  }

  /** Whether its limit counts here. In a trial, one that is enforced has acted already. */
  boolean limits(Policy policy) {
    return !isTrial || policy.observed;
  }

  void addLimitStages(Policy policy, String sharer, List<Stage> route) {
    requireNonNull(limits.get(policy))
        .forEach(rate -> route.add(rate.of(sharer, clock.getAsLong())));
  }

  void addPipeStages(Checkpoint checkpoint, @Nullable Link link, List<Stage> route) {
    if (hasPipes) {
      Stream.of(
              checkpoint == Checkpoint.DISPATCH ? links.get(link) : null,
              capacities.get(checkpoint))
          .filter(Objects::nonNull)
          .forEach(route::add);
    }
  }

  Bottleneck[] bottlenecksOf(Checkpoint checkpoint, @Nullable Link link) {
    if (bottlenecks.isEmpty()) {
      return NO_BOTTLENECKS;
    }
    List<Stage> pipes = new ArrayList<>();
    addPipeStages(checkpoint, link, pipes);
    return pipes.stream().map(bottlenecks::get).filter(Objects::nonNull).toArray(Bottleneck[]::new);
  }

  /** See {@link Enforcer#dispatchRate}. */
  double dispatchRate(String link) {
    Stage stage =
        link.isEmpty()
            ? capacities.get(Checkpoint.DISPATCH)
            : snapshot.links.stream()
                .filter(each -> each.name.equals(link))
                .findFirst()
                .map(links::get)
                .orElse(null);
    Bottleneck found = bottlenecks.get(stage);
    return found != null
        ? found.capacity()
        : stage == null || stage.perSecond() >= Rate.AUTO.perSecond / 2
            ? Double.NaN
            : stage.perSecond();
  }

  @Nullable Target targetOf(@Nullable Policy policy) {
    return policy == null ? null : targets.get(policy);
  }

  @Nullable TokenBucket guaranteeOf(Checkpoint checkpoint, @Nullable Policy policy) {
    return guarantees.getOrDefault(policy, Collections.emptyMap()).get(checkpoint);
  }

  private static @Nullable Regime trialOf(
      Snapshot snapshot, String node, Enforcer enforcer, @Nullable Regime before) {
    return snapshot.trial == null
        ? null
        : new Regime(
            snapshot.trial, snapshot, node, enforcer, before == null ? null : before.trial, false);
  }

  private static boolean observesBandwidth(Policy policy) {
    return policy.observed
        && policy.limit != null
        && policy.limit.rates.stream().anyMatch(rate -> rate.unit == Rate.Unit.BYTES);
  }

  private void dateDropRules(Map<String, Object> old, long nowNanos) {
    for (Policy policy : snapshot.policies) {
      if (snapshot.enforced && policy.drops()) {
        String rule =
            "drop "
                + Arrays.asList(
                    policy.when, policy.maxDelayNanos, policy.maxBacklog, policy.replace);
        addedNanos.put(policy, part(old, rule, Long.class, () -> nowNanos));
      }
    }
  }

  /** Only pacing can find a rate, so while the file is observed such a pipe holds nothing back. */
  private Stage dispatchStage(
      Map<String, Object> old, String name, Rate rate, boolean outermost, Enforcer enforcer) {
    String description = (outermost ? "capacity " : "link ") + name;
    long now = clock.getAsLong();
    if (!rate.isAuto() || isTrial || !snapshot.enforced) {
      return statedStage(old, name, rate, outermost, enforcer);
    }
    Bottleneck found =
        part(
            old,
            description + " auto",
            Bottleneck.class,
            () -> new Bottleneck(name, enforcer.scheduler, enforcer.stir, outermost, now));
    bottlenecks.put(found.stage, found);
    return found.stage;
  }

  private void addCapacity(
      Map<String, Object> old, Checkpoint checkpoint, @Nullable Rate rate, Enforcer enforcer) {
    if (rate != null) {
      capacities.put(checkpoint, statedStage(old, checkpoint.pipe(), rate, true, enforcer));
    }
  }

  /** A member of a budget has only a slice of the rate. */
  private Stage statedStage(
      Map<String, Object> old, String pipe, Rate rate, boolean outermost, Enforcer enforcer) {
    String description = (outermost ? "capacity " : "link ") + pipe + describe(rate);
    long now = clock.getAsLong();
    Budget budget =
        snapshot.fleet == null || !snapshot.enforced ? null : snapshot.fleet.budget(pipe);
    if (budget == null || !budget.members.containsKey(node)) {
      return part(old, description, Stage.class, () -> new Stage(rate, outermost, now));
    }
    Rate safe = new Rate(rate.unit, budget.safeShare(node), rate.burstNanos);
    Slice slice =
        part(
            old,
            "slice of " + description + describe(safe),
            Slice.class,
            () -> new Slice(safe, outermost, enforcer.scheduler, now));
    slices.put(pipe, slice);
    return slice.stage;
  }

  private <T> T part(
      Map<String, Object> old, String description, Class<T> type, Supplier<T> fresh) {
    return type.cast(
        parts.computeIfAbsent(
            description, key -> old.containsKey(key) ? old.get(key) : fresh.get()));
  }

  private static String describe(Rate rate) {
    return " " + rate.perSecond + " " + rate.unit + " " + rate.burstNanos;
  }
}
