package sluice.policy.model;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;
import sluice.policy.match.MatchContext;
import sluice.policy.match.NamePattern;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * A compiled policy file with all that it includes, and the set of conditions that currently hold.
 * Immutable.
 */
public final class PolicySnapshot {
  /** The snapshot that lets all traffic pass. */
  public static final PolicySnapshot OFF =
      new PolicySnapshot(
              Capacity.UNLIMITED,
              Collections.emptyList(),
              Peers.NONE,
              SchedulingSettings.DEFAULT,
              Collections.emptyMap(),
              Collections.emptyMap(),
              Collections.emptyList(),
              Collections.emptyList(),
              Collections.emptyList())
          .in(Mode.OFF, ReportSettings.NONE, null);

  public final Mode mode;

  /**
   * Whether {@link #policies} act: in the mode {@code enforce}, or as overrides of an observed
   * file.
   */
  public final boolean enforced;

  /** The same file as if all that it observes were enforced; null if it observes nothing. */
  public final @Nullable PolicySnapshot ifEnforced;

  public final ReportSettings report;

  /** Null if the file has none, or is off. */
  public final @Nullable FleetSettings fleet;

  public final Capacity capacity;
  public final List<Link> links;
  private final Peers peers;
  public final SchedulingSettings scheduling;
  public final Map<String, List<NamePattern>> groups;

  public final Map<String, FieldPath> fields;
  public final List<Condition> conditions;
  public final List<SubscriberCap> caps;

  /** The names of the conditions that hold. */
  public final Set<String> holding;

  /** In the order written, without those that are off or observed. */
  public final List<Policy> policies;

  /**
   * Whether some policy sets importance as messages are published, so that their sender matters.
   */
  public final boolean ranksPublications;

  /** Whether some policy could change the order inside a queue. */
  public final boolean sorts;

  /** Whether some policy needs a scheduler inside a queue. */
  public final boolean schedules;

  /** Whether some policy could drop a subscriber's message. */
  public final boolean drops;

  /** Whether a message's sender matters while it waits. */
  public final boolean needsProducers;

  /**
   * Whether a condition, a fleet or a {@code fit} needs to know how much traffic consumers are
   * offered.
   */
  public final boolean measuresDemand;

  /**
   * Creates a snapshot that enforces all its policies, reports nowhere, and in which no condition
   * holds.
   */
  public PolicySnapshot(
      Capacity capacity,
      Collection<Link> links,
      Peers peers,
      SchedulingSettings scheduling,
      Map<String, List<NamePattern>> groups,
      Map<String, FieldPath> fields,
      Collection<Condition> conditions,
      List<SubscriberCap> caps,
      List<Policy> policies) {
    this(
        Mode.ENFORCE,
        capacity,
        links,
        peers,
        scheduling,
        groups,
        fields,
        conditions,
        caps,
        Collections.emptySet(),
        policies,
        ReportSettings.NONE,
        null,
        null);
  }

  private PolicySnapshot(
      Mode mode,
      Capacity capacity,
      Collection<Link> links,
      Peers peers,
      SchedulingSettings scheduling,
      Map<String, List<NamePattern>> groups,
      Map<String, FieldPath> fields,
      Collection<Condition> conditions,
      List<SubscriberCap> caps,
      Set<String> holding,
      List<Policy> policies,
      ReportSettings report,
      @Nullable FleetSettings fleet,
      @Nullable PolicySnapshot ifEnforced) {
    this.mode = mode;
    this.fleet = fleet;
    this.enforced =
        mode == Mode.ENFORCE
            || (mode == Mode.OBSERVE && policies.stream().anyMatch(policy -> policy.overrides));
    this.report = report;
    this.ifEnforced = ifEnforced;
    this.conditions = ImmutableLists.copyOf(conditions);
    this.holding = Collections.unmodifiableSet(new HashSet<>(holding));
    this.capacity = capacity;
    this.caps = ImmutableLists.copyOf(caps);
    this.links = ImmutableLists.copyOf(links);
    this.peers = peers;
    this.scheduling = scheduling;
    this.groups = Collections.unmodifiableMap(new LinkedHashMap<>(groups));
    this.fields = Collections.unmodifiableMap(new LinkedHashMap<>(fields));
    this.policies = ImmutableLists.copyOf(policies);
    this.ranksPublications = enforced && policies.stream().anyMatch(Policy::ranksPublications);
    this.sorts = enforced && policies.stream().anyMatch(Policy::sorts);
    this.schedules = enforced && policies.stream().anyMatch(Policy::schedules);
    this.drops =
        enforced
            && policies.stream().anyMatch(policy -> policy.drops() && policy.isForSubscribers());
    this.needsProducers =
        ranksPublications
            || (ifEnforced != null && ifEnforced.needsProducers)
            || (drops
                && policies.stream()
                    .anyMatch(policy -> policy.replace == ReplaceRule.PER_PUBLISHER));

    this.measuresDemand =
        hasConditionOnDemand()
            || (fleet != null && !fleet.brokers.isEmpty() && capacity.dispatch != null)
            || (enforced
                && policies.stream()
                    .anyMatch(policy -> policy.shape != null && policy.shape.size() > 1));
  }

  /** The same file while just these conditions hold. */
  public PolicySnapshot whileHolding(Set<String> names) {
    return names.equals(holding)
        ? this
        : copy(
            mode,
            names,
            policies,
            report,
            fleet,
            ifEnforced == null ? null : ifEnforced.whileHolding(names));
  }

  /**
   * Whether both come from the same file, and differ only in conditions that no enforced policy or
   * cap names.
   */
  public boolean differsOnlyInObservedFrom(PolicySnapshot other) {
    return ifEnforced != null
        && !holding.equals(other.holding)
        && conditions.equals(other.conditions)
        && policies.equals(other.policies)
        && conditions.stream()
            .map(condition -> condition.name)
            .filter(name -> holding.contains(name) != other.holding.contains(name))
            .noneMatch(this::namesCondition);
  }

  /**
   * The same file in that mode, with those report and fleet settings. Observed policies are left
   * out of {@link #policies}, and kept only in {@link #ifEnforced}.
   */
  public PolicySnapshot in(
      Mode next, ReportSettings reportSettings, @Nullable FleetSettings joined) {
    List<Policy> unobserved =
        policies.stream().filter(policy -> !policy.observed).collect(Collectors.toList());
    boolean observes =
        next == Mode.OBSERVE || (next == Mode.ENFORCE && unobserved.size() < policies.size());
    return copy(
        next,
        holding,
        unobserved,
        reportSettings,
        next == Mode.OFF ? null : joined,
        observes ? this : null);
  }

  /**
   * The same file with the policies of pauses and overrides. If the whole file is observed, those
   * are all that is enforced: its capacities, link rates and caps are left out.
   */
  public PolicySnapshot overriddenBy(List<Policy> overrides) {
    if (overrides.isEmpty() || mode == Mode.OFF) {
      return this;
    }
    List<Policy> all = new ArrayList<>(policies);
    all.addAll(overrides);
    return new PolicySnapshot(
        mode,
        enforced ? capacity : Capacity.UNLIMITED,
        enforced
            ? links
            : links.stream()
                .map(link -> new Link(link.name, link.location, link.when, null))
                .collect(Collectors.toList()),
        peers,
        scheduling,
        groups,
        fields,
        conditions,
        enforced ? caps : Collections.emptyList(),
        holding,
        all,
        report,
        fleet,
        ifEnforced == null ? null : ifEnforced.overriddenBy(overrides));
  }

  /** The snapshot that has the observed policies too. */
  public PolicySnapshot withObserved() {
    return ifEnforced == null ? this : ifEnforced;
  }

  private PolicySnapshot copy(
      Mode mode,
      Set<String> holding,
      List<Policy> policies,
      ReportSettings report,
      @Nullable FleetSettings fleet,
      @Nullable PolicySnapshot ifEnforced) {
    return new PolicySnapshot(
        mode,
        capacity,
        links,
        peers,
        scheduling,
        groups,
        fields,
        conditions,
        caps,
        holding,
        policies,
        report,
        fleet,
        ifEnforced);
  }

  /** The conditions that a cap or a policy names, whether enforced or observed. */
  public List<Condition> conditionsInUse() {
    return conditions.stream()
        .filter(condition -> withObserved().namesCondition(condition.name))
        .collect(Collectors.toList());
  }

  private boolean namesCondition(String name) {
    return policies.stream().anyMatch(policy -> policy.when.namesCondition(name))
        || caps.stream().anyMatch(cap -> cap.when.namesCondition(name));
  }

  private boolean hasConditionOnDemand() {
    return mode != Mode.OFF
        && conditionsInUse().stream()
            .anyMatch(condition -> condition.metric != null && condition.metric.kind.isOfDemand());
  }

  /**
   * Creates the context that its policies are matched against. {@code node} is the agent's name. A
   * client that claims to be a broker is one in it, if the file names it.
   */
  public MatchContext matchContext(
      Operation operation, Client client, Address address, String node) {
    MatchContext context = new MatchContext(operation, client, address, node, groups, holding);
    return client.claimsToBeBroker && peers.include(context, node)
        ? new MatchContext(operation, client.believed(operation), address, node, groups, holding)
        : context;
  }

  /** A few words for a log line. */
  public String summary() {
    int all = withObserved().policies.size();
    return all
        + (all == 1 ? " policy" : " policies")
        + (!enforced
            ? ", mode " + mode
            : ifEnforced == null ? "" : ", " + (all - policies.size()) + " observed");
  }

  /** Whether the file sets any rate in a broker, so that a message could ever wait there. */
  public boolean paces() {
    return capacity.dispatch != null
        || capacity.ingress != null
        || links.stream().anyMatch(link -> link.dispatch != null)
        || policies.stream()
            .anyMatch(policy -> policy.limit != null && !policy.limit.rates.isEmpty());
  }

  /** Whether a producer could ever wait for a rate. */
  public boolean pacesProducers() {
    return capacity.ingress != null || policies.stream().anyMatch(Policy::limitsPublishing);
  }

  /** Whether a send in an application could wait, or be changed. */
  public boolean affectsSends() {
    return capacity.send != null || policies.stream().anyMatch(Policy::affectsSends);
  }

  /** The highest importance that any message can have when it is published. */
  public int highestPublished() {
    int highest = Importance.DEFAULT;
    int shift = 0;
    for (Policy policy : policies) {
      if (policy.importance != null
          && (policy.namesPublishing() || policy.when.operations().isEmpty())) {
        highest = Math.max(highest, policy.importance.levelFor(Importance.HIGHEST));
      }
      shift = Math.max(shift, policy.modifiers == null ? 0 : policy.modifiers.archive);
    }
    return Math.min(Importance.HIGHEST, highest + shift);
  }
}
