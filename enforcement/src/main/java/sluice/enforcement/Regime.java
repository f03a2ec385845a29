package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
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
import sluice.enforcement.meter.WaitMeter;
import sluice.enforcement.schedule.Stage;
import sluice.policy.match.Operation;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Verdict;

/**
 * A snapshot with its buckets and meters. What a reload leaves unchanged is taken over from the
 * regime before, so that reloading neither forgives a debt nor grants a new burst.
 */
final class Regime {
  /** The meter of messages that no policy matched. */
  static final String UNMATCHED = "(no policy)";

  final Snapshot snapshot;
  final String node;
  final boolean gatesConsumers;
  final boolean pacesProducers;
  final int highestPublished;
  final Map<String, WaitMeter> meters = new LinkedHashMap<>();

  private final LongSupplier clock;
  private final @Nullable Stage process;
  private final @Nullable Stage ingress;
  private final IdentityHashMap<Link, Stage> links = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, List<Allowances>> limits = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, TokenBucket> guarantees = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, TokenBucket> ingressGuarantees = new IdentityHashMap<>();

  /** Every stateful part, under a description that is equal only if the part can be taken over. */
  private final Map<String, Object> parts = new HashMap<>();

  Regime(Snapshot snapshot, String node, LongSupplier clock, @Nullable Regime before) {
    this.snapshot = snapshot;
    this.node = node;
    this.clock = clock;
    this.gatesConsumers =
        snapshot.enforced
            && (snapshot.paces()
                || snapshot.sorts
                || snapshot.policies.stream().anyMatch(policy -> policy.window != null));
    this.pacesProducers = snapshot.enforced && snapshot.pacesProducers();
    this.highestPublished = snapshot.highestPublished();
    Map<String, Object> old = before == null ? Collections.emptyMap() : before.parts;
    Map<String, Integer> twins = new HashMap<>();
    long now = clock.getAsLong();

    process = capacity(old, "process", snapshot.dispatch, now);
    ingress = capacity(old, "ingress", snapshot.ingress, now);
    for (Link link : snapshot.links) {
      Rate rate = link.dispatch;
      if (rate != null) {
        links.put(
            link,
            part(
                old,
                "link " + link.name + describe(rate),
                Stage.class,
                () -> new Stage(rate, false, now)));
      }
    }
    for (Policy policy : snapshot.policies) {
      meters.put(policy.name, part(old, "meter " + policy.name, WaitMeter.class, WaitMeter::new));
      if (policy.limit == null && policy.guarantee == null) {
        continue;
      }
      // Its conditions identify a policy, since an unnamed one is called after a line that moves.
      String when = policy.when.toString();
      String id = when + twins.merge(when, 1, Integer::sum);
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
        guarantees.put(
            policy,
            part(
                old,
                "guarantee " + id + describe(guarantee),
                TokenBucket.class,
                () -> new TokenBucket(guarantee, now)));
        ingressGuarantees.put(
            policy,
            part(
                old,
                "ingress guarantee " + id + describe(guarantee),
                TokenBucket.class,
                () -> new TokenBucket(guarantee, now)));
      }
    }
    meters.putIfAbsent(UNMATCHED, part(old, "meter " + UNMATCHED, WaitMeter.class, WaitMeter::new));
  }

  void addLimitStages(Policy policy, String sharer, List<Stage> route) {
    requireNonNull(limits.get(policy))
        .forEach(rate -> route.add(rate.of(sharer, clock.getAsLong())));
  }

  void addPipeStages(Operation operation, @Nullable Link link, List<Stage> route) {
    Stream<@Nullable Stage> pipes =
        operation.isDispatch() ? Stream.of(links.get(link), process) : Stream.of(ingress);
    if (snapshot.enforced) {
      pipes.filter(Objects::nonNull).forEach(route::add);
    }
  }

  @Nullable TokenBucket guaranteeOf(Operation operation, @Nullable Policy policy) {
    return (operation.isDispatch() ? guarantees : ingressGuarantees).get(policy);
  }

  WaitMeter[] metersOf(Verdict verdict) {
    Stream<String> names =
        verdict.matched.isEmpty()
            ? Stream.of(UNMATCHED)
            : verdict.matched.stream().map(policy -> policy.name).distinct();
    return names.map(meters::get).toArray(WaitMeter[]::new);
  }

  private @Nullable Stage capacity(
      Map<String, Object> old, String name, @Nullable Rate rate, long nowNanos) {
    return rate == null
        ? null
        : part(old, name + describe(rate), Stage.class, () -> new Stage(rate, true, nowNanos));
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
