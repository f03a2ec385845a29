package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.feedback.Target;
import sluice.enforcement.meter.Meter;
import sluice.enforcement.meter.Tab;
import sluice.enforcement.meter.Timing;
import sluice.enforcement.permit.Headcount;
import sluice.enforcement.permit.Quota;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.trial.Setup;
import sluice.policy.match.MessageView;
import sluice.policy.model.Limit;
import sluice.policy.model.OnDrop;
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

  final Router router;

  /** Opened with the first message that passes. */
  private @Nullable Tab tab;

  private @Nullable Setup plan;
  private @Nullable Setup planIfKept;
  private @Nullable List<Quota> triedQuotas;

  /** Under a trial, the choice that counted its latest message. */
  private volatile @Nullable Choice tried;

  private @Nullable Route forBytes;

  private final @Nullable Target target;

  /** Takes the router's earlier choice for the same verdict, if any. */
  Choice(
      Router router, Verdict verdict, Route route, List<Quota> quotas, @Nullable Choice earlier) {
    this.router = router;
    this.verdict = verdict;
    this.route = route;
    this.quotas = quotas;
    this.tab = earlier == null ? null : earlier.tab;
    this.importance = verdict.importance;
    this.target = router.regime.targetOf(verdict.targetFrom);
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
    return route.countsBytes() || router.regime.triesBytes;
  }

  public long maxWaitNanos() {
    return maxWaitOf(impatient);
  }

  /**
   * The {@code max-delay} of a message that began to wait then; {@link Long#MAX_VALUE} for none.
   */
  public long maxDelayNanos(long sinceNanos) {
    Policy rule = verdict.drops.maxDelayFrom;
    return rule == null || router.regime.spares(rule, sinceNanos)
        ? Long.MAX_VALUE
        : verdict.drops.maxDelayNanos;
  }

  /**
   * An application has no expiry path, so {@code max-delay} drops a persistent message there only
   * where the policy says {@code discard}.
   */
  public boolean mayDropInApplication(MessageView message) {
    return verdict.drops.maxDelayFrom != null
        && (!message.persistent() || verdict.drops.onDrop(OnDrop.EXPIRE) == OnDrop.DISCARD)
        && message.mayBeDropped();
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

  /**
   * Counts a message that has passed the gate, and tries the observed policies on it. Only the
   * gate's thread may call, and nothing here throws.
   *
   * @param waitedNanos or {@link Tab#UNTIMED}
   * @return the choice on which to time its later stages
   */
  public Choice passed(MessageView message, long bytes, long waitedNanos) {
    try {
      Router trial = router.trial();
      Choice counted = trial == null ? this : trial.choose(message);
      if (router.regime.measures) {
        Tab own = counted.tab(snapshot().enforced ? importance : counted.importance);
        own.count(bytes, waitedNanos);
        if (target != null && waitedNanos != Tab.UNTIMED) {
          target.waited(waitedNanos, importance);
        }
        if (router.checkpoint == Checkpoint.DISPATCH && waitedNanos != Tab.UNTIMED) {
          own.transit(waitedNanos);
        }
      }
      if (counted != this) {
        if (tried != counted) {
          tried = counted;
        }
        router
            .owner
            .shadow(router.regime, counted.importance)
            .follow(
                counted.planFor(message),
                router.address,
                message,
                bytes,
                waitedNanos,
                router.owner.supply);
      }
      return counted;
    } catch (RuntimeException | Error fault) {
      router.regime.faults.report("measuring", fault);
      return this;
    }
  }

  /** For a choice that {@link #passed} gave. Any thread may call. */
  public void time(Timing timing, long nanos) {
    if (tab != null) {
      tab.time(timing, nanos);
    }
  }

  /** The same for a message that has reached an application, on the gate's thread. */
  public void timeEndToEnd(long nanos) {
    if (tab != null) {
      tab.time(Timing.END_TO_END, nanos);
      tab.transit(nanos);
    }
  }

  /** Tries observed quotas on a listener call. {@link #callEnds} must follow. */
  public void callBegins(Headcount.Place call, long nowNanos) {
    if (plan != null
        && !triedQuotas().isEmpty()
        && router.regime.headcount.enter(triedQuotas(), call, nowNanos)) {
      plan.delayed();
    }
  }

  public void callEnds(Headcount.Place call) {
    if (plan != null && !triedQuotas().isEmpty()) {
      router.regime.headcount.leave(triedQuotas(), call);
    }
  }

  /** The policies that count its messages. */
  List<String> policyNames() {
    Choice counted = tried;
    return namesOf((counted == null ? this : counted).verdict.countedBy.stream(), true);
  }

  /** What a turn for it waits for, in words. */
  String obstacle(Petitioner petitioner) {
    List<String> names = router.stageNames(verdict);
    return names.get(Math.min(petitioner.obstacle(), names.size() - 1));
  }

  /** Whether a turn for it waits for a link or the capacity, rather than a limit. */
  boolean waitsForPipe(Petitioner petitioner) {
    return petitioner.obstacle()
        >= verdict.limitedBy.stream()
            .mapToInt(policy -> requireNonNull(policy.limit).rates.size())
            .sum();
  }

  private Tab tab(int reportedImportance) {
    if (tab == null) {
      tab = router.tab(policyNames(), reportedImportance);
    }
    return tab;
  }

  private Setup planFor(MessageView message) {
    Setup usual = plan();
    if (!router.checkpoint.isInApplication()
        || verdict.drops.maxDelayFrom == null
        || mayDropInApplication(message)) {
      return usual;
    }
    planIfKept = planIfKept != null ? planIfKept : newPlan(false);
    return planIfKept;
  }

  private Setup plan() {
    plan = plan != null ? plan : newPlan(true);
    return plan;
  }

  private Setup newPlan(boolean mayDrop) {
    Checkpoint at = router.checkpoint;
    boolean wholeFile = router.regime.hasPipes;
    return new Setup(
        route,
        verdict,
        at.side,
        at.outward,
        mayDrop,
        impatient,
        namesOf(
            (wholeFile ? verdict.countedBy : verdict.matched)
                .stream().filter(policy -> policy.observed),
            wholeFile),
        router.regime.ledger);
  }

  private List<Quota> triedQuotas() {
    if (triedQuotas == null) {
      triedQuotas = new ArrayList<>(quotas);
      if (router.regime.hasPipes && snapshot().capacity.handlers > 0) {
        triedQuotas.add(new Quota("", snapshot().capacity.handlers));
      }
    }
    return triedQuotas;
  }

  private static List<String> namesOf(Stream<Policy> policies, boolean orUnmatched) {
    List<String> names =
        policies.map(policy -> policy.name).distinct().collect(Collectors.toList());
    return names.isEmpty() && orUnmatched ? Collections.singletonList(Meter.UNMATCHED) : names;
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
