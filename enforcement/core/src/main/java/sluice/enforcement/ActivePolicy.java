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
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.enforcement.drop.ArrivalTimes;
import sluice.enforcement.feedback.BottleneckMeter;
import sluice.enforcement.feedback.LatencyTarget;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.permit.ObservedCallCounter;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.shadow.ShadowScheduler;
import sluice.enforcement.share.BudgetShare;
import sluice.enforcement.share.RateShare;
import sluice.enforcement.share.WindowedQueues;
import sluice.enforcement.workqueue.InFlightLimiter;
import sluice.enforcement.workqueue.InFlightShare;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Link;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.spi.PolicyFeatures;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.BodyField;
import sluice.spi.message.Operation;

/**
 * The policy in force: one snapshot of the file, with the rate limiters and token buckets that
 * enforce it. What a reload leaves unchanged is taken over from the previous instance, so that
 * reloading neither forgives a debt nor grants a new burst.
 */
final class ActivePolicy implements PolicyFeatures {
  private static final long FROM_THE_START = Long.MIN_VALUE;
  private static final BottleneckMeter[] NO_BOTTLENECKS = {};

  final PolicySnapshot snapshot;
  final String node;

  /** Whether what passes is counted, as it is in every mode but {@code off}. */
  final boolean measures;

  /**
   * Whether a broker matches each published message against the policies, which is extra work for
   * it.
   */
  final boolean countsPublications;

  /**
   * The same file with its observed policies included, for the shadow scheduler; null if nothing is
   * observed.
   */
  volatile @Nullable ActivePolicy shadowPolicy;

  /** Whether the observed policies need the size of an application's messages. */
  final boolean observesBytes;

  /**
   * Whether capacities and links are part of its limiter chains. For the shadow scheduler they are
   * only if the whole file is observed; otherwise they have already acted on the real message.
   */
  final boolean hasCapacityLimiters;

  final QueueLimits queueLimits;
  final WindowedQueues windowedQueues;
  final MetricsRegistry metrics;
  final PolicyUsage usage;
  final EnforcementLog faults;
  private final TrafficWatch watch;
  final ShadowScheduler shadows;
  final ObservedCallCounter observedCalls = new ObservedCallCounter();
  final Map<RateLimiter, BottleneckMeter> bottlenecks = new LinkedHashMap<>();
  final Map<Policy, LatencyTarget> targets = new LinkedHashMap<>();
  final Map<String, BudgetShare> shares = new HashMap<>();
  private final boolean isShadow;
  private final Map<String, BodyField> bodyFields = new HashMap<>();
  final boolean gatesConsumers;
  final boolean watchesQueues;
  final boolean pacesProducers;
  final int highestPublished;

  /** Whether it makes any difference that a client is taken for another broker. */
  final boolean differsForPeers;

  private final boolean usesAges;
  private final boolean gatesSends;
  private final boolean gatesBrowsers;
  private final boolean gatesHandlers;
  final InJvmConnections inJvmConnections;

  private final LongSupplier clock;
  private final Map<EnforcementPoint, RateLimiter> capacities =
      new EnumMap<>(EnforcementPoint.class);
  private final IdentityHashMap<Link, RateLimiter> links = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, List<KeyedRateLimiters>> limits = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, String> ids = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, Map<EnforcementPoint, TokenBucket>> guarantees =
      new IdentityHashMap<>();

  private final IdentityHashMap<Policy, Long> addedNanos = new IdentityHashMap<>();

  /** Every stateful part, under a description that is equal only if the part can be taken over. */
  private final Map<String, Object> parts = new HashMap<>();

  /**
   * Builds the limiters for a snapshot.
   *
   * @param isReload whether messages may be waiting that arrived under an earlier file, or under
   *     none
   */
  ActivePolicy(
      PolicySnapshot snapshot,
      String node,
      Enforcer enforcer,
      @Nullable ActivePolicy before,
      boolean isReload) {
    this(snapshot, null, node, enforcer, before, isReload);
  }

  private ActivePolicy(
      PolicySnapshot snapshot,
      @Nullable PolicySnapshot shadowOf,
      String node,
      Enforcer enforcer,
      @Nullable ActivePolicy before,
      boolean isReload) {
    this.isShadow = shadowOf != null;
    this.hasCapacityLimiters = shadowOf == null ? snapshot.enforced : shadowOf.mode != Mode.ENFORCE;
    this.metrics = enforcer.metrics;
    this.usage = usageOf(enforcer.activePolicy());
    this.queueLimits = new QueueLimits(this, enforcer);
    this.windowedQueues = new WindowedQueues(snapshot, node);
    this.faults = enforcer.faults;
    this.watch = enforcer.watch;
    this.shadows = enforcer.shadowScheduler;
    this.shadowPolicy = shadowPolicyOf(snapshot, node, enforcer, before);
    this.observesBytes =
        snapshot.mode == Mode.OBSERVE
            || (shadowPolicy != null
                && snapshot.withObserved().policies.stream()
                    .anyMatch(ActivePolicy::observesBandwidth));
    this.measures = snapshot.mode != Mode.OFF;
    this.countsPublications =
        measures
            && (shadowPolicy != null
                || snapshot.report.hasOutput()
                || snapshot.fleet != null
                || snapshot.pacesProducers()
                || snapshot.policies.stream().anyMatch(Policy::namesPublishing));
    this.watchesQueues = snapshot.drops || snapshot.measuresDemand;
    this.snapshot = snapshot;
    snapshot.fields.forEach(
        (name, path) -> bodyFields.put(name, new PolicyBodyField(name, path, enforcer)));
    this.node = node;
    this.clock = enforcer.clock;
    this.gatesConsumers =
        snapshot.enforced
            && (snapshot.paces()
                || snapshot.sorts
                || watchesQueues
                || snapshot.policies.stream()
                    .anyMatch(
                        policy ->
                            policy.window != null
                                || (policy.shape != null && policy.isForSubscribers())));
    this.pacesProducers = snapshot.enforced && snapshot.pacesProducers();
    this.gatesSends = (snapshot.enforced && snapshot.affectsSends()) || shadowPolicy != null;
    this.gatesHandlers =
        snapshot.enforced
            && (snapshot.capacity.handlers > 0
                || snapshot.drops
                || snapshot.policies.stream().anyMatch(policy -> policy.limit != null));
    this.inJvmConnections = enforcer.inJvmConnections;
    this.gatesBrowsers =
        measures
            && snapshot.withObserved().policies.stream()
                .anyMatch(
                    policy ->
                        policy.limit != null && policy.when.operations().contains(Operation.QUERY));
    this.highestPublished = snapshot.highestPublished();
    this.usesAges =
        snapshot.enforced
            && snapshot.policies.stream()
                .anyMatch(policy -> policy.maxDelayNanos != null || !policy.when.ages().isEmpty());
    this.differsForPeers =
        snapshot.enforced
            && (usesAges
                || snapshot.ranksPublications
                || !snapshot.links.isEmpty()
                || snapshot.policies.stream().anyMatch(policy -> policy.limit != null));
    Map<String, Object> old = before == null ? Collections.emptyMap() : before.parts;
    Map<String, Integer> duplicates = new HashMap<>();
    long now = clock.getAsLong();

    Rate dispatch = snapshot.capacity.dispatch;
    if (dispatch != null) {
      capacities.put(
          EnforcementPoint.DISPATCH,
          dispatchLimiter(old, EnforcementPoint.DISPATCH.reportName(), dispatch, true, enforcer));
    }
    addCapacity(old, EnforcementPoint.INGRESS, snapshot.capacity.ingress, enforcer);
    addCapacity(old, EnforcementPoint.SEND, snapshot.capacity.send, enforcer);

    dateDropRules(old, isReload ? now : FROM_THE_START);
    for (Link link : snapshot.links) {
      Rate rate = link.dispatch;
      if (rate != null) {
        links.put(link, dispatchLimiter(old, link.name, rate, false, enforcer));
      }
    }
    for (Policy policy : snapshot.policies) {

      Long target = policy.targetNanos;
      if (target != null && !isShadow) {
        targets.put(
            policy,
            part(
                old,
                "target " + policy.when + target + policy.name,
                LatencyTarget.class,
                () -> new LatencyTarget(policy.name, target, enforcer.trafficSignal)));
      }
      if (policy.limit == null && policy.guarantee == null) {
        continue;
      }
      // Its clauses identify a policy, since an unnamed one is called after its line number, which
      // can change.
      String when = policy.when.toString();
      String id = when + duplicates.merge(when, 1, Integer::sum);
      ids.put(policy, id);
      if (policy.limit != null) {
        List<KeyedRateLimiters> each = new ArrayList<>();
        for (Rate rate : policy.limit.rates) {
          FleetBudget budget = budgetOf(fleet -> fleet.budget(policy, rate));
          RateShare share = budget == null ? null : rateShare(old, budget, enforcer);
          each.add(
              part(
                  old,
                  "limit "
                      + (budget == null ? id + policy.limit.sharedBy() : budget.id)
                      + describe(rate),
                  KeyedRateLimiters.class,
                  () ->
                      new KeyedRateLimiters(
                          rate, share, enforcer.memory.lease(MemoryUse.LIMIT_KEYS))));
        }
        limits.put(policy, each);
        if (!isShadow && policy.schedules()) {
          queueLimits.add(policy, policy.limit, own -> inFlightLimiter(old, own, policy, enforcer));
        }
      }
      Rate guarantee = policy.guarantee;
      if (guarantee != null) {
        Map<EnforcementPoint, TokenBucket> each = new EnumMap<>(EnforcementPoint.class);
        for (EnforcementPoint point : EnforcementPoint.values()) {
          each.put(
              point,
              part(
                  old,
                  "guarantee " + point + id + describe(guarantee),
                  TokenBucket.class,
                  () -> new TokenBucket(guarantee, now)));
        }
        guarantees.put(policy, each);
      }
    }

    old.forEach(
        (description, part) -> {
          if (part instanceof KeyedRateLimiters && !parts.containsKey(description)) {
            ((KeyedRateLimiters) part).retire();
          }
        });
  }

  @Override
  public boolean measures() {
    return measures;
  }

  @Override
  public boolean gatesConsumers() {
    return gatesConsumers;
  }

  @Override
  public boolean paces() {
    return gatesConsumers && snapshot.paces();
  }

  @Override
  public boolean pacesProducers() {
    return pacesProducers;
  }

  @Override
  public boolean sorts() {
    return snapshot.sorts;
  }

  @Override
  public @Nullable BodyField bodyField(String name) {
    return bodyFields.isEmpty() ? null : bodyFields.get(name);
  }

  @Override
  public boolean drops() {
    return snapshot.drops;
  }

  @Override
  public boolean watchesQueues() {
    return watchesQueues;
  }

  @Override
  public boolean watchesProducers() {
    return countsPublications || snapshot.sorts || snapshot.needsProducers || watch.isOn();
  }

  @Override
  public boolean needsProducers() {
    return snapshot.needsProducers;
  }

  @Override
  public boolean gatesSends() {
    return gatesSends;
  }

  @Override
  public boolean gatesBrowsers() {
    return gatesBrowsers;
  }

  @Override
  public boolean gatesHandlers() {
    return gatesHandlers;
  }

  @Override
  public boolean ranksPublications() {
    return snapshot.ranksPublications;
  }

  @Override
  public boolean usesAges() {
    return usesAges;
  }

  /**
   * Updates only the observed policies. The snapshot must be of the same file, with other
   * conditions holding.
   */
  void updateShadowPolicy(PolicySnapshot next, Enforcer enforcer) {
    shadowPolicy = shadowPolicyOf(next, node, enforcer, this);
  }

  /** An id for the policy that stays the same across reloads, for as long as its clauses do. */
  String idOf(Policy limited) {
    return requireNonNull(ids.get(limited));
  }

  /** Whether a reload added the drop rule after that arrival. */
  boolean spares(Policy rule, long arrivedNanos) {
    long added = addedNanos.getOrDefault(rule, FROM_THE_START);
    return added != FROM_THE_START
        && (arrivedNanos == ArrivalTimes.UNSEEN || arrivedNanos - added < 0);
  }

  /** The moments at which {@link #spares} changes its answer. */
  long[] momentsOfAddedRules() {
    return addedNanos.values().stream()
        .mapToLong(Long::longValue)
        .filter(added -> added != FROM_THE_START)
        .distinct()
        .toArray();
  }

  /**
   * Whether the policy's limit applies here. The shadow scheduler skips enforced limits, which have
   * already acted on the real message.
   */
  boolean limits(Policy policy) {
    return !isShadow || policy.observed;
  }

  /** Each enforcement point has its own limiters, so that none charges a message twice. */
  void addPolicyLimiters(
      Policy policy, EnforcementPoint point, String sharer, List<RateLimiter> chain) {
    requireNonNull(limits.get(policy))
        .forEach(rate -> chain.add(rate.of(point + " " + sharer, clock.getAsLong())));
  }

  void addCapacityLimiters(EnforcementPoint point, @Nullable Link link, List<RateLimiter> chain) {
    if (hasCapacityLimiters) {
      Stream.of(point == EnforcementPoint.DISPATCH ? links.get(link) : null, capacities.get(point))
          .filter(Objects::nonNull)
          .forEach(chain::add);
    }
  }

  BottleneckMeter[] bottlenecksOf(EnforcementPoint point, @Nullable Link link) {
    if (bottlenecks.isEmpty()) {
      return NO_BOTTLENECKS;
    }
    List<RateLimiter> limiters = new ArrayList<>();
    addCapacityLimiters(point, link, limiters);
    return limiters.stream()
        .map(bottlenecks::get)
        .filter(Objects::nonNull)
        .toArray(BottleneckMeter[]::new);
  }

  /** See {@link Enforcer#dispatchRate}. */
  double dispatchRate(String link) {
    RateLimiter limiter =
        link.isEmpty()
            ? capacities.get(EnforcementPoint.DISPATCH)
            : snapshot.links.stream()
                .filter(each -> each.name.equals(link))
                .findFirst()
                .map(links::get)
                .orElse(null);
    BottleneckMeter found = bottlenecks.get(limiter);
    return found != null
        ? found.capacity()
        : limiter == null || limiter.perSecond() >= Rate.AUTO.perSecond / 2
            ? Double.NaN
            : limiter.perSecond();
  }

  @Nullable LatencyTarget targetOf(@Nullable Policy policy) {
    return policy == null ? null : targets.get(policy);
  }

  @Nullable TokenBucket guaranteeOf(EnforcementPoint point, @Nullable Policy policy) {
    return guarantees.getOrDefault(policy, Collections.emptyMap()).get(point);
  }

  private static @Nullable ActivePolicy shadowPolicyOf(
      PolicySnapshot snapshot, String node, Enforcer enforcer, @Nullable ActivePolicy before) {
    return snapshot.ifEnforced == null
        ? null
        : new ActivePolicy(
            snapshot.ifEnforced,
            snapshot,
            node,
            enforcer,
            before == null ? null : before.shadowPolicy,
            false);
  }

  /** An enforcer has one record of usage, which its first policy makes. */
  private static PolicyUsage usageOf(@Nullable ActivePolicy present) {
    return present == null ? new PolicyUsage() : present.usage;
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

  /**
   * The limiter for a dispatch rate. Only real pacing can find an {@code auto} rate, so while the
   * file is observed such a limiter holds nothing back.
   */
  private RateLimiter dispatchLimiter(
      Map<String, Object> old, String name, Rate rate, boolean outermost, Enforcer enforcer) {
    String description = (outermost ? "capacity " : "link ") + name;
    long now = clock.getAsLong();
    if (!rate.isAuto() || isShadow || !snapshot.enforced) {
      return statedLimiter(old, name, rate, outermost, enforcer);
    }
    BottleneckMeter found =
        part(
            old,
            description + " auto",
            BottleneckMeter.class,
            () ->
                new BottleneckMeter(
                    name, enforcer.scheduler, enforcer.trafficSignal, outermost, now));
    bottlenecks.put(found.limiter, found);
    return found.limiter;
  }

  private void addCapacity(
      Map<String, Object> old, EnforcementPoint point, @Nullable Rate rate, Enforcer enforcer) {
    if (rate != null) {
      capacities.put(point, statedLimiter(old, point.reportName(), rate, true, enforcer));
    }
  }

  /**
   * The limiter for a rate that the file states. A member of a fleet's budget gets only its share
   * of that rate.
   */
  private RateLimiter statedLimiter(
      Map<String, Object> old, String linkName, Rate rate, boolean outermost, Enforcer enforcer) {
    String description = (outermost ? "capacity " : "link ") + linkName + describe(rate);
    long now = clock.getAsLong();
    FleetBudget budget = budgetOf(fleet -> fleet.budget(linkName));
    return budget == null
        ? part(old, description, RateLimiter.class, () -> new RateLimiter(rate, outermost, now))
        : rateShare(old, budget, enforcer).limiterOf(BudgetShare.ONLY_KEY, outermost, now);
  }

  /** The budget that is found, if it is enforced and this agent is one of its members. */
  private @Nullable FleetBudget budgetOf(Function<FleetSettings, @Nullable FleetBudget> find) {
    FleetBudget budget =
        snapshot.fleet == null || !snapshot.enforced ? null : find.apply(snapshot.fleet);
    return budget != null && budget.members.containsKey(node) ? budget : null;
  }

  private RateShare rateShare(Map<String, Object> old, FleetBudget budget, Enforcer enforcer) {
    RateShare share =
        part(
            old,
            "share " + budget.id + describe(requireNonNull(budget.rate)) + budget.safeShare(node),
            RateShare.class,
            () -> new RateShare(budget, node, enforcer.scheduler, clock, enforcer.fleetSignal));
    shares.put(budget.id, share);
    return share;
  }

  private InFlightLimiter inFlightLimiter(
      Map<String, Object> old, String id, Policy policy, Enforcer enforcer) {
    FleetBudget budget = budgetOf(fleet -> fleet.budget(policy, null));
    if (budget == null) {
      return part(old, "in-flight " + id, InFlightLimiter.class, InFlightLimiter::new);
    }
    // An edit of the limit's figures makes another budget, but keeps the counts.
    InFlightLimiter limiter =
        part(old, "shared in-flight " + id, InFlightLimiter.class, InFlightLimiter::new);
    shares.put(
        budget.id,
        part(
            old,
            "share " + budget.id + id,
            InFlightShare.class,
            () -> new InFlightShare(budget, node, limiter, enforcer.fleetSignal)));
    return limiter;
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
