package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.WaitMeter;
import sluice.enforcement.permit.Quota;
import sluice.enforcement.schedule.Route;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.Snapshot;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.Verdict;

/** What follows from one verdict. */
public final class Choice {
  private static final long USUAL_LEASE_NANOS = SECONDS.toNanos(10);

  public final Verdict verdict;
  public final int importance;

  /** The policy whose {@code max-wait} is shortest, if any has one. */
  public final @Nullable Policy impatient;

  final Route route;
  final List<Quota> quotas;
  final int carriedCode;
  final @Nullable WindowSize window;
  final boolean dependsOnProperty;

  private final WaitMeter[] meters;
  private final Regime regime;
  private @Nullable Route forBytes;

  Choice(Verdict verdict, Route route, List<Quota> quotas, WaitMeter[] meters, Regime regime) {
    this.regime = regime;
    this.verdict = verdict;
    this.route = route;
    this.quotas = quotas;
    this.meters = meters;
    this.importance = verdict.importance;
    this.carriedCode = verdict.carried.code();
    this.window = verdict.windowFrom == null ? null : verdict.windowFrom.window;
    Policy shortest = null;
    boolean byProperty = false;
    for (Policy policy : verdict.limitedBy) {
      byProperty |= requireNonNull(policy.limit).per == Limit.Per.PROPERTY;
      shortest = maxWaitOf(policy) < maxWaitOf(shortest) ? policy : shortest;
    }
    this.impatient = shortest;
    this.dependsOnProperty = byProperty;
  }

  /** What was in force when it was made. */
  public Snapshot snapshot() {
    return route.snapshot;
  }

  /** Whether the message's size counts anywhere. */
  public boolean countsBytes() {
    return route.countsBytes();
  }

  public long maxWaitNanos() {
    return maxWaitOf(impatient);
  }

  /**
   * The {@code max-delay} of a message that began to wait then; {@link Long#MAX_VALUE} for none.
   */
  public long maxDelayNanos(long sinceNanos) {
    Policy rule = verdict.drops.maxDelayFrom;
    return rule == null || regime.spares(rule, sinceNanos)
        ? Long.MAX_VALUE
        : verdict.drops.maxDelayNanos;
  }

  public boolean setsJmsPriority() {
    return verdict.jmsPriorityFrom != null
        && requireNonNull(verdict.jmsPriorityFrom.setsJmsPriority);
  }

  /** The length of the background queue that a send may go to; 0 for none. */
  public int async() {
    return verdict.asyncFrom == null ? 0 : requireNonNull(verdict.asyncFrom.async);
  }

  public long leaseNanos() {
    return verdict.leaseFrom == null
        ? USUAL_LEASE_NANOS
        : requireNonNull(verdict.leaseFrom.leaseNanos);
  }

  /** Counts a time for each policy that matched. */
  public void record(long micros) {
    for (WaitMeter meter : meters) {
      meter.record(micros);
    }
  }

  Route routeForBytes() {
    if (forBytes == null) {
      forBytes = route.forBytesOnly();
    }
    return forBytes;
  }

  private static long maxWaitOf(@Nullable Policy policy) {
    return policy == null ? Limit.WAITS_FOR_EVER : requireNonNull(policy.limit).maxWaitNanos;
  }
}
