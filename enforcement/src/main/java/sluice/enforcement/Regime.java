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
  final boolean paces;
  final Map<String, WaitMeter> meters = new LinkedHashMap<>();

  private final LongSupplier clock;
  private final @Nullable Stage process;
  private final IdentityHashMap<Link, Stage> links = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, List<Allowances>> limits = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, TokenBucket> guarantees = new IdentityHashMap<>();

  /** Every stateful part, under a description that is equal only if the part can be taken over. */
  private final Map<String, Object> parts = new HashMap<>();

  Regime(Snapshot snapshot, String node, LongSupplier clock, @Nullable Regime before) {
    this.snapshot = snapshot;
    this.node = node;
    this.clock = clock;
    this.paces = snapshot.enforced && snapshot.paces();
    Map<String, Object> old = before == null ? Collections.emptyMap() : before.parts;
    Map<String, Integer> twins = new HashMap<>();
    long now = clock.getAsLong();

    Rate capacity = snapshot.dispatch;
    process =
        capacity == null
            ? null
            : part(
                old,
                "process" + describe(capacity),
                Stage.class,
                () -> new Stage(capacity, true, now));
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
      }
    }
    meters.putIfAbsent(UNMATCHED, part(old, "meter " + UNMATCHED, WaitMeter.class, WaitMeter::new));
  }

  void addLimitStages(Policy policy, String sharer, List<Stage> route) {
    requireNonNull(limits.get(policy))
        .forEach(rate -> route.add(rate.of(sharer, clock.getAsLong())));
  }

  void addPipeStages(@Nullable Link link, List<Stage> route) {
    Stream.of(links.get(link), process).filter(Objects::nonNull).forEach(route::add);
  }

  @Nullable TokenBucket guaranteeOf(@Nullable Policy policy) {
    return guarantees.get(policy);
  }

  WaitMeter[] metersOf(Verdict verdict) {
    Stream<String> names =
        verdict.matched.isEmpty()
            ? Stream.of(UNMATCHED)
            : verdict.matched.stream().map(policy -> policy.name).distinct();
    return names.map(meters::get).toArray(WaitMeter[]::new);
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
