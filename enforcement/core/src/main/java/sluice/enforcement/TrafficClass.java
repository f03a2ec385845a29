package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.feedback.LatencyTarget;
import sluice.enforcement.metrics.GateCounters;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.metrics.TimerKind;
import sluice.enforcement.permit.ConcurrencyLimit;
import sluice.enforcement.permit.ObservedCallCounter;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.shadow.ShadowTrafficClass;
import sluice.enforcement.workqueue.DeliveryLimits;
import sluice.policy.model.DropAction;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.EffectiveSettings;
import sluice.spi.application.SendSettings;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/** The importance, limits and counters shared by messages that match the same policies. */
public final class TrafficClass implements SendSettings {
  private static final long USUAL_LEASE_NANOS = SECONDS.toNanos(10);

  public final EffectiveSettings settings;
  public final int importance;

  /** The policy whose {@code max-wait} is shortest, if any has one. */
  public final @Nullable Policy maxWaitFrom;

  final LimiterChain chain;
  final List<ConcurrencyLimit> concurrencyLimits;
  final @Nullable DeliveryLimits deliveryLimits;
  final int carriedCode;
  final @Nullable WindowSize window;
  final boolean dependsOnProperty;

  final Classifier classifier;

  /** Opened with the first message that passes. */
  private @Nullable GateCounters counters;

  private @Nullable ShadowTrafficClass shadowClass;
  private @Nullable ShadowTrafficClass shadowClassIfKept;
  private @Nullable List<ConcurrencyLimit> observedLimits;

  /** While policies are observed, the traffic class that counted its latest message. */
  private volatile @Nullable TrafficClass countedClass;

  private @Nullable LimiterChain forBytes;

  private final @Nullable LatencyTarget target;

  /**
   * Makes the class for those settings.
   *
   * @param earlier the classifier's previous class for the same settings, if any, whose counters
   *     are taken over
   */
  TrafficClass(
      Classifier classifier,
      EffectiveSettings settings,
      LimiterChain chain,
      List<ConcurrencyLimit> concurrencyLimits,
      @Nullable DeliveryLimits deliveryLimits,
      @Nullable TrafficClass earlier) {
    this.deliveryLimits = deliveryLimits;
    this.classifier = classifier;
    this.settings = settings;
    this.chain = chain;
    this.concurrencyLimits = concurrencyLimits;
    this.counters = earlier == null ? null : earlier.counters;
    this.importance = settings.importance;
    this.target = classifier.activePolicy.targetOf(settings.targetFrom);
    this.carriedCode = settings.published.code();
    this.window = settings.windowFrom == null ? null : settings.windowFrom.window;
    Policy shortest = null;
    boolean byProperty = false;
    for (Policy policy : settings.limitedBy) {
      byProperty |= requireNonNull(policy.limit).per == Limit.Per.PROPERTY;
      shortest = maxWaitOf(policy) < maxWaitOf(shortest) ? policy : shortest;
    }
    this.maxWaitFrom = shortest;
    this.dependsOnProperty = byProperty;
  }

  public Address address() {
    return classifier.address;
  }

  /** The snapshot that was in force when it was made. */
  public PolicySnapshot snapshot() {
    return chain.snapshot;
  }

  /** Whether the message's size counts anywhere. */
  public boolean countsBytes() {
    return chain.countsBytes() || classifier.activePolicy.observesBytes;
  }

  public long maxWaitNanos() {
    return maxWaitOf(maxWaitFrom);
  }

  /**
   * The {@code max-delay} of a message that began to wait then; {@link Long#MAX_VALUE} for none.
   */
  public long maxDelayNanos(long sinceNanos) {
    Policy rule = settings.drops.maxDelayFrom;
    return rule == null || classifier.activePolicy.spares(rule, sinceNanos)
        ? Long.MAX_VALUE
        : settings.drops.maxDelayNanos;
  }

  /**
   * An application has no expiry path, so {@code max-delay} drops a persistent message there only
   * where the policy says {@code discard}.
   */
  public boolean mayDropInApplication(MessageView message) {
    return settings.drops.maxDelayFrom != null
        && (!message.persistent() || settings.drops.onDrop(DropAction.EXPIRE) == DropAction.DISCARD)
        && message.mayBeDropped();
  }

  @Override
  public int importance() {
    return importance;
  }

  @Override
  public boolean setsJmsPriority() {
    return settings.jmsPriorityFrom != null
        && requireNonNull(settings.jmsPriorityFrom.setsJmsPriority);
  }

  @Override
  public int async() {
    return settings.asyncFrom == null ? 0 : requireNonNull(settings.asyncFrom.async);
  }

  public long leaseNanos() {
    return settings.leaseFrom == null
        ? USUAL_LEASE_NANOS
        : requireNonNull(settings.leaseFrom.leaseNanos);
  }

  /**
   * Counts a message that has passed the gate, and tries the observed policies on it. Only the
   * gate's thread may call, and nothing here throws.
   *
   * @param waitedNanos or {@link GateCounters#UNTIMED}
   * @return the traffic class in which to record its later timings
   */
  public TrafficClass passed(MessageView message, long bytes, long waitedNanos) {
    try {
      Classifier shadow = classifier.shadowClassifier();
      TrafficClass counted = shadow == null ? this : shadow.classify(message);
      if (classifier.activePolicy.measures) {
        GateCounters own =
            counted.gateCounters(snapshot().enforced ? importance : counted.importance);
        own.count(bytes, waitedNanos);
        if (target != null && waitedNanos != GateCounters.UNTIMED) {
          target.waited(waitedNanos, importance);
        }
        if (classifier.point == EnforcementPoint.DISPATCH && waitedNanos != GateCounters.UNTIMED) {
          own.transit(waitedNanos);
        }
      }
      if (counted != this) {
        if (countedClass != counted) {
          countedClass = counted;
        }
        followShadow(counted, message, bytes, waitedNanos);
      }
      return counted;
    } catch (RuntimeException | Error fault) {
      classifier.activePolicy.faults.fault("measuring", fault);
      return this;
    }
  }

  private void followShadow(
      TrafficClass counted, MessageView message, long bytes, long waitedNanos) {
    ShadowTrafficClass shadow = counted.shadowClassFor(message);
    if (classifier.point == EnforcementPoint.DISPATCH && counted.settings.pausedBy != null) {
      shadow.delayed(); // It has no time, since nobody knows when the pause will end.
      return;
    }
    classifier
        .owner
        .shadowQueue(classifier.activePolicy, counted.shadowQueueKey(message))
        .follow(shadow, classifier.address, message, bytes, waitedNanos, classifier.owner.supply);
  }

  /**
   * Equal for messages that would wait in one order: those of one importance, unless a limit would
   * give them a sub-queue of their own.
   */
  private Object shadowQueueKey(MessageView message) {
    Object key = importance;
    for (int i = 0;
        classifier.point == EnforcementPoint.DISPATCH && i < settings.limitedBy.size();
        i++) {
      Policy policy = settings.limitedBy.get(i);
      if (policy.limitsPartOfAQueue()) {
        Limit limit = requireNonNull(policy.limit);
        key =
            Arrays.asList(
                key, policy.name, Classifier.sharerOf(limit, Client.UNKNOWN, address(), message));
      }
    }
    return key;
  }

  /** Records a duration, on a class that {@link #passed} returned. Any thread may call. */
  public void time(TimerKind timing, long nanos) {
    if (counters != null) {
      counters.time(timing, nanos);
    }
  }

  /**
   * As {@link #time}, for a message that has reached an application. Only the gate's thread may
   * call.
   */
  public void timeEndToEnd(long nanos) {
    if (counters != null) {
      counters.time(TimerKind.END_TO_END, nanos);
      counters.transit(nanos);
    }
  }

  /**
   * Counts a listener call against the observed concurrency limits. {@link #callEnds} must follow.
   */
  public void callBegins(ObservedCallCounter.RunningCall call, long nowNanos) {
    if (shadowClass != null
        && !observedLimits().isEmpty()
        && classifier.activePolicy.observedCalls.enter(observedLimits(), call, nowNanos)) {
      shadowClass.delayed();
    }
  }

  public void callEnds(ObservedCallCounter.RunningCall call) {
    if (shadowClass != null && !observedLimits().isEmpty()) {
      classifier.activePolicy.observedCalls.leave(observedLimits(), call);
    }
  }

  /** The counters of a class that {@link #passed} returned; null if nothing is measured. */
  @Nullable GateCounters counters() {
    return counters;
  }

  /** The policies that count its messages. */
  List<String> policyNames() {
    TrafficClass counted = countedClass;
    return namesOf((counted == null ? this : counted).settings.countedBy.stream(), true);
  }

  /** Describes the rate limiter at that position in its chain, in words. */
  String obstacle(int position) {
    List<String> names = classifier.limiterNames(settings);
    return names.get(Math.min(position, names.size() - 1));
  }

  /** Whether that position in its chain is a link's or the capacity's, rather than a limit's. */
  boolean isCapacity(int position) {
    return position
        >= settings.limitedBy.stream()
            .mapToInt(policy -> requireNonNull(policy.limit).rates.size())
            .sum();
  }

  private GateCounters gateCounters(int reportedImportance) {
    if (counters == null) {
      counters = classifier.gateCounters(policyNames(), reportedImportance);
    }
    return counters;
  }

  private ShadowTrafficClass shadowClassFor(MessageView message) {
    ShadowTrafficClass usual = shadowClass();
    if (!classifier.point.isInApplication()
        || settings.drops.maxDelayFrom == null
        || mayDropInApplication(message)) {
      return usual;
    }
    shadowClassIfKept = shadowClassIfKept != null ? shadowClassIfKept : newShadowClass(false);
    return shadowClassIfKept;
  }

  private ShadowTrafficClass shadowClass() {
    shadowClass = shadowClass != null ? shadowClass : newShadowClass(true);
    return shadowClass;
  }

  private ShadowTrafficClass newShadowClass(boolean mayDrop) {
    EnforcementPoint at = classifier.point;
    boolean wholeFile = classifier.activePolicy.hasCapacityLimiters;
    return new ShadowTrafficClass(
        chain,
        settings,
        at.side,
        at.outward,
        mayDrop,
        maxWaitFrom,
        namesOf(
            (wholeFile ? settings.countedBy : settings.matched)
                .stream().filter(policy -> policy.observed),
            wholeFile),
        classifier.activePolicy.metrics);
  }

  private List<ConcurrencyLimit> observedLimits() {
    if (observedLimits == null) {
      observedLimits = new ArrayList<>(concurrencyLimits);
      if (classifier.activePolicy.hasCapacityLimiters && snapshot().capacity.handlers > 0) {
        observedLimits.add(new ConcurrencyLimit("", snapshot().capacity.handlers));
      }
    }
    return observedLimits;
  }

  private static List<String> namesOf(Stream<Policy> policies, boolean orUnmatched) {
    List<String> names =
        policies.map(policy -> policy.name).distinct().collect(Collectors.toList());
    return names.isEmpty() && orUnmatched
        ? Collections.singletonList(PolicyMetrics.UNMATCHED)
        : names;
  }

  LimiterChain chainForBytes() {
    if (forBytes == null) {
      forBytes = chain.forBytesOnly();
    }
    return forBytes;
  }

  private static long maxWaitOf(@Nullable Policy policy) {
    return policy == null ? Limit.WAITS_FOR_EVER : requireNonNull(policy.limit).maxWaitNanos;
  }
}
