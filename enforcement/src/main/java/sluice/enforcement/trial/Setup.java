package sluice.enforcement.trial;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.Count;
import sluice.enforcement.meter.Ledger;
import sluice.enforcement.meter.Meter;
import sluice.enforcement.meter.Side;
import sluice.enforcement.meter.Timing;
import sluice.enforcement.schedule.Route;
import sluice.policy.model.Policy;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.Verdict;

/** What the observed policies would do to one kind of message, and where that is counted. */
public final class Setup {
  final Route route;
  final DropRules rules;
  final boolean outward;
  final long maxWaitNanos;

  /** Each is null unless an observed policy sets that key. */
  final @Nullable Meter maxDelay;

  final @Nullable Meter maxBacklog;
  final @Nullable Meter replace;
  final @Nullable Meter maxWait;
  private final @Nullable Meter shape;
  private final Meter[] meters;
  private final Count overdue;

  /**
   * Looks the meters up.
   *
   * @param mayDrop false if {@code max-delay} would fail its send, or leave it alone at a listener
   * @param policies the names of those that would have delayed it
   * @param impatient the policy whose {@code max-wait} counts
   */
  public Setup(
      Route route,
      Verdict verdict,
      Side side,
      boolean outward,
      boolean mayDrop,
      @Nullable Policy impatient,
      List<String> policies,
      Ledger ledger) {
    Function<@Nullable Policy, @Nullable Meter> meterOf =
        policy -> policy == null || !policy.observed ? null : ledger.meter(side, policy.name);
    boolean inBroker = side == Side.BROKER;
    boolean atIngress = inBroker && !outward;
    Policy shapes = verdict.shapeFrom;
    this.route = route;
    this.rules = verdict.drops;
    this.outward = outward;
    this.overdue = mayDrop ? Count.WOULD_DROP : Count.WOULD_REFUSE;
    this.maxDelay = atIngress || (outward && !mayDrop) ? null : meterOf.apply(rules.maxDelayFrom);
    this.maxBacklog = inBroker && outward ? meterOf.apply(rules.maxBacklogFrom) : null;
    this.replace = inBroker && outward ? meterOf.apply(rules.replaceFrom) : null;
    this.maxWait = inBroker || outward ? null : meterOf.apply(impatient);
    this.maxWaitNanos =
        impatient == null ? Long.MAX_VALUE : requireNonNull(impatient.limit).maxWaitNanos;
    this.shape =
        shapes == null
                || inBroker != outward
                || requireNonNull(shapes.shape).stream().allMatch(List::isEmpty)
            ? null
            : meterOf.apply(shapes);
    this.meters = policies.stream().map(name -> ledger.meter(side, name)).toArray(Meter[]::new);
  }

  /** Counts one that would have had to wait. */
  public void delayed() {
    for (Meter meter : meters) {
      meter.add(Count.WOULD_DELAY, 1);
    }
  }

  void passed(long waitedNanos) {
    for (Meter meter : meters) {
      meter.time(outward ? Timing.WOULD_WAIT : Timing.WOULD_SEND, waitedNanos);
    }
    if (shape != null) {
      shape.add(Count.WOULD_SHAPE, 1);
    }
  }

  /** Counts the loss if it has waited too long. */
  boolean gaveUp(long waitedNanos) {
    if (maxDelay != null && waitedNanos > rules.maxDelayNanos) {
      maxDelay.add(overdue, 1);
      return true;
    }
    if (maxWait != null && waitedNanos > maxWaitNanos) {
      maxWait.add(Count.WOULD_REFUSE, 1);
      return true;
    }
    return false;
  }
}
