package sluice.enforcement;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.workqueue.InFlightLimiter;
import sluice.enforcement.workqueue.LimitKey;
import sluice.enforcement.workqueue.SharedLimits;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.host.Printable;

/** Shows the limits of one version of the policy to the queues' schedulers, by keys that last. */
final class QueueLimits implements SharedLimits {
  private final ActivePolicy activePolicy;
  private final Enforcer enforcer;
  private final Map<String, Policy> byId = new HashMap<>();
  private final IdentityHashMap<Policy, String> ids = new IdentityHashMap<>();
  private final IdentityHashMap<Policy, InFlightLimiter> inFlight = new IdentityHashMap<>();

  QueueLimits(ActivePolicy activePolicy, Enforcer enforcer) {
    this.activePolicy = activePolicy;
    this.enforcer = enforcer;
  }

  /**
   * Adds a policy with a limit, while the active policy is being built.
   *
   * @param limiters gives the in-flight limiter of an id, which a reload takes over
   */
  void add(Policy policy, Limit limit, Function<String, InFlightLimiter> limiters) {
    String kind = policy.when + limit.sharedBy() + (limit.inFlight > 0) + limit.rates.isEmpty();
    String id = kind;
    for (int twins = 1; byId.containsKey(id); twins++) {
      id = kind + twins;
    }
    byId.put(id, policy);
    ids.put(policy, id);
    if (limit.inFlight > 0) {
      InFlightLimiter limiter = limiters.apply(id);
      limiter.limitTo(limit.inFlight);
      inFlight.put(policy, limiter);
    }
  }

  LimitKey keyOf(Policy policy, String sharer) {
    return new LimitKey(Objects.requireNonNull(ids.get(policy)), sharer);
  }

  @Nullable InFlightLimiter inFlightLimiter(Policy policy) {
    return inFlight.get(policy);
  }

  @Override
  public @Nullable InFlightLimiter inFlightLimiter(LimitKey key) {
    return inFlight.get(byId.get(key.policyId));
  }

  @Override
  public PolicySnapshot snapshot() {
    return activePolicy.snapshot;
  }

  @Override
  public LimiterChain rateLimiters(List<LimitKey> keys, String client, int importance) {
    List<RateLimiter> limiters = new ArrayList<>();
    for (LimitKey key : keys) {
      Policy policy = byId.get(key.policyId);
      if (policy != null) {
        activePolicy.addPolicyLimiters(policy, EnforcementPoint.DISPATCH, key.sharer, limiters);
      }
    }
    return new LimiterChain(activePolicy.snapshot, client, importance, limiters, null);
  }

  @Override
  public String describeRates(List<LimitKey> keys) {
    return keys.stream()
        .map(key -> byId.get(key.policyId))
        .filter(Objects::nonNull)
        .flatMap(
            policy ->
                Objects.requireNonNull(policy.limit).rates.stream()
                    .map(rate -> rate + " in policy " + Printable.quoted(policy.name)))
        .collect(Collectors.joining(", or of "));
  }

  @Override
  public Scheduler scheduler() {
    return enforcer.scheduler;
  }
}
