package sluice.enforcement.shadow;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.schedule.LimiterChain;
import sluice.policy.model.Policy;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.EffectiveSettings;

/** What the observed policies would do to one class of messages, and where that is counted. */
public final class ShadowTrafficClass {
  final LimiterChain chain;
  final DropRules rules;
  final boolean outward;
  final long maxWaitNanos;

  /** Each is null unless an observed policy sets that key. */
  final @Nullable PolicyMetrics maxDelay;

  final @Nullable PolicyMetrics maxBacklog;
  final @Nullable PolicyMetrics replace;
  final @Nullable PolicyMetrics maxWait;
  private final @Nullable PolicyMetrics shape;
  private final PolicyMetrics[] policyMetrics;
  private final CounterKind overdue;

  /**
   * Looks up the metrics of the observed policies.
   *
   * @param mayDrop false if {@code max-delay} would fail its send, or leave it alone at a listener
   * @param policies the names of those that would have delayed it
   * @param maxWaitFrom the policy whose {@code max-wait} counts
   */
  public ShadowTrafficClass(
      LimiterChain chain,
      EffectiveSettings settings,
      JvmRole side,
      boolean outward,
      boolean mayDrop,
      @Nullable Policy maxWaitFrom,
      List<String> policies,
      MetricsRegistry metrics) {
    Function<@Nullable Policy, @Nullable PolicyMetrics> meterOf =
        policy ->
            policy == null || !policy.observed ? null : metrics.policyMetrics(side, policy.name);
    boolean inBroker = side == JvmRole.BROKER;
    boolean atIngress = inBroker && !outward;
    Policy shapes = settings.shapeFrom;
    this.chain = chain;
    this.rules = settings.drops;
    this.outward = outward;
    this.overdue = mayDrop ? CounterKind.WOULD_DROP : CounterKind.WOULD_REFUSE;
    this.maxDelay = atIngress || (outward && !mayDrop) ? null : meterOf.apply(rules.maxDelayFrom);
    this.maxBacklog = inBroker && outward ? meterOf.apply(rules.maxBacklogFrom) : null;
    this.replace = inBroker && outward ? meterOf.apply(rules.replaceFrom) : null;
    this.maxWait = inBroker || outward ? null : meterOf.apply(maxWaitFrom);
    this.maxWaitNanos =
        maxWaitFrom == null ? Long.MAX_VALUE : requireNonNull(maxWaitFrom.limit).maxWaitNanos;
    this.shape =
        shapes == null
                || inBroker != outward
                || requireNonNull(shapes.shape).stream().allMatch(List::isEmpty)
            ? null
            : meterOf.apply(shapes);
    this.policyMetrics =
        policies.stream()
            .map(name -> metrics.policyMetrics(side, name))
            .toArray(PolicyMetrics[]::new);
  }

  /** Counts one that would have had to wait. */
  public void delayed() {
    for (PolicyMetrics meter : policyMetrics) {
      meter.add(CounterKind.WOULD_DELAY, 1);
    }
  }

  void passed(long waitedNanos) {
    for (PolicyMetrics meter : policyMetrics) {
      meter.time(outward ? TimerKind.WOULD_WAIT : TimerKind.WOULD_SEND, waitedNanos);
    }
    if (shape != null) {
      shape.add(CounterKind.WOULD_SHAPE, 1);
    }
  }

  /** Counts the loss if it has waited too long. */
  boolean gaveUp(long waitedNanos) {
    if (maxDelay != null && waitedNanos > rules.maxDelayNanos) {
      maxDelay.add(overdue, 1);
      return true;
    }
    if (maxWait != null && waitedNanos > maxWaitNanos) {
      maxWait.add(CounterKind.WOULD_REFUSE, 1);
      return true;
    }
    return false;
  }
}
