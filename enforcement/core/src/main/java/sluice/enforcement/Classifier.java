package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.feedback.BottleneckMeter;
import sluice.enforcement.metrics.GateCounters;
import sluice.enforcement.metrics.TrafficLabels;
import sluice.enforcement.permit.ConcurrencyLimit;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.workqueue.DeliveryLimits;
import sluice.enforcement.workqueue.InFlightLimiter;
import sluice.policy.match.ImmutableLists;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.resolve.ControlTraffic;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Assigns the messages of one client and one address to traffic classes, and caches the classes.
 * Not thread-safe.
 */
final class Classifier {
  private static final int REMEMBERED_CLASSES = 32;
  private static final int LONGEST_NAME = 256;
  private static final int UNSHARED_COUNTERS = 16;
  private static final int REMEMBERED_COUNTERS = 1024;

  final ActivePolicy activePolicy;
  final Address address;
  final EnforcementPoint point;
  final ClassifierCache owner;

  /**
   * The links and capacities with an {@code auto} rate that these messages pass, innermost first.
   */
  final BottleneckMeter[] bottlenecks;

  /** Whether this is a fleet's agent on its control topic, which never waits. */
  final boolean exempt;

  /** See {@link PolicyResolver#waivedLimit}. Null once it has been reported. */
  private @Nullable Policy waivedLimit;

  /** Whether the client's claim to be a broker is not believed, until that has been reported. */
  private boolean isDoubted;

  private final Client client;
  private final PolicyResolver resolver;
  private final boolean mayDrop;

  /** See {@link InJvmConnections}. */
  private final @Nullable String inJvmConnection;

  /** Resolves a message as the gate at that connection's other end did, if it came first. */
  private @Nullable PolicyResolver firstGate;

  private @Nullable Classifier shadowClassifier;
  private @Nullable SortRequirements requirements;
  private @Nullable LimiterChain capacityChain;
  private @Nullable TrafficClass last;
  private @Nullable IdentityHashMap<EffectiveSettings, TrafficClass> others;
  private int countersOpened;
  private @Nullable Map<List<?>, GateCounters> counters;

  Classifier(ActivePolicy activePolicy, ClassifierCache owner, Address address) {
    this.activePolicy = activePolicy;
    this.address = address;
    this.owner = owner;
    this.point = owner.point;
    this.client = owner.client;
    this.exempt = ControlTraffic.isExempt(activePolicy.snapshot, client, address);

    this.resolver = resolverFor(point.isInApplication(), client);
    this.inJvmConnection = InJvmConnections.idOf(point, client);
    this.waivedLimit = resolver.waivedLimit();
    this.isDoubted = resolver.client().claimsToBeBroker && activePolicy.differsForPeers;
    this.bottlenecks = activePolicy.bottlenecksOf(point, resolver.link());
    this.mayDrop = activePolicy.snapshot.drops && resolver.mayDrop();
  }

  TrafficClass classify(MessageView message) {
    EffectiveSettings settings = resolver.effectiveSettings(message);
    if (inJvmConnection != null && firstGate == null && !settings.limitedBy.isEmpty()) {
      lookForFirstGate(inJvmConnection);
    }
    if (settings.namesProperties) {
      activePolicy.usage.noteProperties(settings, message);
    }

    TrafficClass trafficClass = last;
    if (trafficClass != null && trafficClass.settings != settings) {
      if (others == null || others.size() == REMEMBERED_CLASSES) {
        others = new IdentityHashMap<>(4);
      }
      others.put(trafficClass.settings, trafficClass);
      trafficClass = others.get(settings);
    }
    if (trafficClass == null) {
      activePolicy.usage.noteMatches(settings);
    }
    if (trafficClass == null || trafficClass.dependsOnProperty || trafficClass.chain.isStale()) {
      trafficClass =
          new TrafficClass(
              this,
              settings,
              limiterChain(settings, message),
              concurrencyLimits(settings, message),
              deliveryLimits(settings, message),
              trafficClass);
    }
    last = trafficClass;
    return trafficClass;
  }

  /**
   * The classifier for the same client and address with the observed policies included; null if
   * nothing is observed.
   */
  @Nullable Classifier shadowClassifier() {
    ActivePolicy shadow = activePolicy.shadowPolicy;
    if (shadow != null && (shadowClassifier == null || shadowClassifier.activePolicy != shadow)) {
      shadowClassifier = new Classifier(shadow, owner, address);
    }
    return shadowClassifier;
  }

  /**
   * Opens counters for a traffic class. Once there are so many classes that they are evicted and
   * made again, equal ones share their counters.
   */
  GateCounters gateCounters(List<String> policies, int importance) {
    if (countersOpened < UNSHARED_COUNTERS) {
      countersOpened++;
      return openCounters(policies, importance);
    }
    if (counters == null || counters.size() == REMEMBERED_COUNTERS) {
      counters = new HashMap<>();
    }
    return counters.computeIfAbsent(
        Arrays.asList(policies, importance), unused -> openCounters(policies, importance));
  }

  /**
   * Counts bytes in each of {@link #bottlenecks}, and returns their end's position in the first.
   */
  long carry(long bytes) {
    long end = 0;
    for (int i = bottlenecks.length - 1; i >= 0; i--) {
      end = bottlenecks[i].carry(bytes);
    }
    return end;
  }

  /**
   * Logs once that a policy's limit does not apply here, between brokers, or that a client's claim
   * to be a broker is not believed.
   */
  void reportBrokerLink() {
    if (isDoubted) {
      isDoubted = false;
      activePolicy.faults.leftAlone(
          "unnamed peer",
          "a client that says it is a broker is treated as any other client"
              + (client.user == null ? "" : " (user " + Printable.quoted(client.user) + ")")
              + (client.remote == null ? "" : " (from " + client.remote.getHostAddress() + ")")
              + "; if it is one, name it under 'peers', so that importance and age cross the link"
              + " and limits apply once");
    }
    Policy waived = waivedLimit;
    if (waived != null) {
      waivedLimit = null;
      activePolicy.faults.leftAlone(
          "limit between brokers " + waived.name,
          "the limit of policy "
              + Printable.quoted(waived.name)
              + " is not applied between brokers; it applies to each broker's own clients");
    }
  }

  SortRequirements sortRequirements() {
    if (requirements == null) {
      requirements = resolver.sortRequirements();
    }
    return requirements;
  }

  Client client() {
    return client;
  }

  boolean isPeer() {
    return resolver.client().peer;
  }

  boolean mayDrop() {
    return mayDrop;
  }

  /** The name of the client's link; empty if it is on none. */
  String linkName() {
    Link link = resolver.link();
    return link == null ? "" : link.name;
  }

  /** The name under which its use of a link or capacity is reported. */
  private String reportName() {
    return point == EnforcementPoint.DISPATCH && resolver.link() != null
        ? linkName()
        : point.reportName();
  }

  /** Describes the rate limiters for those settings in words, in the order of their chain. */
  List<String> limiterNames(EffectiveSettings settings) {
    List<String> names = new ArrayList<>();
    for (Policy policy : settings.limitedBy) {
      settings
          .ratesOf(policy)
          .forEach(
              rate ->
                  names.add(
                      "the limit of " + rate + " in policy " + Printable.quoted(policy.name)));
    }
    Link link = resolver.link();
    if (point == EnforcementPoint.DISPATCH && link != null && link.dispatch != null) {
      names.add("its turn on link " + Printable.quoted(link.name) + " (" + link.dispatch + ")");
    }
    names.add("its turn within capacity." + point.key);
    return names;
  }

  LimiterChain capacityChain() {
    if (capacityChain == null) {
      List<RateLimiter> limiters = new ArrayList<>();
      activePolicy.addCapacityLimiters(point, resolver.link(), limiters);
      capacityChain =
          new LimiterChain(activePolicy.snapshot, client.key, Importance.DEFAULT, limiters, null);
    }
    return capacityChain;
  }

  private PolicyResolver resolverFor(boolean inApplication, Client subject) {
    return inApplication
        ? PolicyResolver.inApplication(
            activePolicy.snapshot, activePolicy.node, owner.operation, subject, address)
        : new PolicyResolver(
            activePolicy.snapshot, activePolicy.node, owner.operation, subject, address);
  }

  /** Looks again for each message, since earlier ones may have left before the policy applied. */
  private void lookForFirstGate(String connection) {
    Client firstEnd =
        InJvmConnections.isFirstGate(point)
            ? null
            : activePolicy.inJvmConnections.firstEndOf(point, connection);
    if (firstEnd != null) {
      firstGate = resolverFor(!point.isInApplication(), firstEnd);
      last = null;
      others = null;
    }
  }

  private GateCounters openCounters(List<String> policies, int importance) {
    return activePolicy.metrics.open(
        new TrafficLabels(point.side, point.outward, reportName(), importance, client, address),
        policies);
  }

  private LimiterChain limiterChain(EffectiveSettings settings, MessageView message) {
    List<RateLimiter> limiters = new ArrayList<>();
    if (inJvmConnection != null
        && InJvmConnections.isFirstGate(point)
        && !settings.limitedBy.isEmpty()) {
      activePolicy.inJvmConnections.add(point, inJvmConnection, client);
    }
    // A send to the JVM's own broker shares that broker's allowance with its other producers.
    EnforcementPoint allowances =
        inJvmConnection != null && point == EnforcementPoint.SEND
            ? EnforcementPoint.INGRESS
            : point;
    for (Policy policy : settings.limitedBy) {
      if (activePolicy.limits(policy)
          && !settings.ratesOf(policy).isEmpty()
          && (firstGate == null
              || !firstGate.effectiveSettings(message).limitedBy.contains(policy))) {
        activePolicy.addPolicyLimiters(
            policy, allowances, sharerOf(requireNonNull(policy.limit), message), limiters);
      }
    }
    activePolicy.addCapacityLimiters(point, resolver.link(), limiters);
    return new LimiterChain(
        activePolicy.snapshot,
        client.key,
        settings.importance,
        limiters,
        activePolicy.guaranteeOf(point, settings.guaranteedBy));
  }

  /** Null if the message is neither paused nor counted in flight. */
  private @Nullable DeliveryLimits deliveryLimits(EffectiveSettings settings, MessageView message) {
    if (!activePolicy.snapshot.schedules
        || point != EnforcementPoint.DISPATCH
        || owner.operation != Operation.SUBSCRIBE) {
      return null;
    }
    DeliveryLimits limits = new DeliveryLimits(settings.pausedBy);
    for (Policy policy : settings.limitedBy) {
      InFlightLimiter limiter = activePolicy.queueLimits.inFlightLimiter(policy);
      // Another broker acknowledges when it has stored a message, not when the work is done.
      Client taker = resolver.client();
      if (limiter != null && !taker.peer && !taker.relay && taker.bridge == null) {
        limits.add(limiter, sharerOf(requireNonNull(policy.limit), message));
      }
    }
    return settings.pausedBy != null || limits.countsInFlight() ? limits : null;
  }

  private List<ConcurrencyLimit> concurrencyLimits(
      EffectiveSettings settings, MessageView message) {
    List<ConcurrencyLimit> concurrencyLimits = new ArrayList<>();
    for (Policy policy : settings.limitedBy) {
      Limit limit = requireNonNull(policy.limit);
      if (limit.concurrent > 0
          && point == EnforcementPoint.HANDLING
          && activePolicy.limits(policy)) {
        concurrencyLimits.add(
            new ConcurrencyLimit(
                activePolicy.idOf(policy) + limit.sharedBy() + " " + sharerOf(limit, message),
                limit.concurrent));
      }
    }
    return ImmutableLists.copyOf(concurrencyLimits);
  }

  /**
   * The key that says who shares one allowance of the limit. Clients without a user share one, and
   * so do messages without the property.
   */
  private String sharerOf(Limit limit, MessageView message) {
    return sharerOf(limit, client, address, message);
  }

  static String sharerOf(Limit limit, Client client, Address address, MessageView message) {
    switch (limit.per) {
      case POLICY:
        return "";
      case CLIENT:
        return client.key;
      case USER:
        return Objects.toString(client.user, "");
      case DESTINATION:
        return address.name;
      case PROPERTY:
        return shortened(Objects.toString(message.field(limit.property), ""));
    }
    throw new AssertionError(limit.per);
  }

  /** Bounds the memory that a name from a message takes. */
  static String shortened(String name) {
    return name.length() <= LONGEST_NAME ? name : name.substring(0, LONGEST_NAME) + name.hashCode();
  }
}
