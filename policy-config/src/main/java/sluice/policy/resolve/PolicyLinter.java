package sluice.policy.resolve;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Condition;
import sluice.policy.model.Importance;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SourceLocation;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/** Finds policies, links and conditions that can have no effect. It warns only where it is sure. */
public final class PolicyLinter {
  /** The settings that only one policy can give a message. */
  private static final Map<String, Predicate<Policy>> SETTINGS = new LinkedHashMap<>();

  static {
    SETTINGS.put("importance", policy -> policy.importance != null);
    SETTINGS.put("guarantee", policy -> policy.guarantee != null || policy.guaranteedShare != null);
    SETTINGS.put("fair", policy -> policy.fair != null);
    SETTINGS.put("pause", policy -> policy.pause != null);
    SETTINGS.put("retry", policy -> policy.retry != null);
    SETTINGS.put("breaker", policy -> policy.breaker != null);
    SETTINGS.put("window", policy -> policy.window != null);
    SETTINGS.put("modifiers", policy -> policy.modifiers != null);
    SETTINGS.put("set-jms-priority", policy -> policy.setsJmsPriority != null);
    SETTINGS.put("shape", policy -> policy.shape != null);
    SETTINGS.put("max-delay", policy -> policy.maxDelayNanos != null);
    SETTINGS.put("max-backlog", policy -> policy.maxBacklog != null);
    SETTINGS.put("replace", policy -> policy.replace != null);
    SETTINGS.put("on-drop", policy -> policy.onDrop != null);
    SETTINGS.put("async", policy -> policy.async != null);
    SETTINGS.put("lease", policy -> policy.leaseNanos != null);
    SETTINGS.put("target", policy -> policy.targetNanos != null);
  }

  private final PolicySnapshot snapshot;

  /** For each policy, a number that is equal where the {@code when} is. */
  private final int[] whens;

  private final boolean paces;
  private final boolean reports;
  private final boolean exempts;
  private final boolean sortsQueues;
  private final List<PolicyWarning> warnings = new ArrayList<>();

  private PolicyLinter(PolicySnapshot snapshot, boolean reports) {
    this.reports = reports;
    this.snapshot = snapshot;
    Map<String, Integer> numbers = new HashMap<>();
    this.whens =
        snapshot.policies.stream()
            .mapToInt(
                policy -> numbers.computeIfAbsent(policy.when.toString(), text -> numbers.size()))
            .toArray();
    this.exempts = snapshot.caps.stream().anyMatch(cap -> cap.exempt < Importance.LEVELS);
    this.paces =
        snapshot.paces()
            || snapshot.affectsSends()
            || snapshot.capacity.handlers > 0
            || snapshot.policies.stream()
                .anyMatch(policy -> policy.limit != null && policy.limit.concurrent > 0);
    this.sortsQueues =
        snapshot.policies.stream()
            .anyMatch(
                policy ->
                    policy.fair != null
                        || policy.ranksPublications()
                        || (policy.importance != null
                            && (policy.importance.dependsOnMessage()
                                || policy.when.readsMessages())));
  }

  public static List<PolicyWarning> of(PolicySnapshot file) {
    PolicySnapshot snapshot = file.withObserved();
    PolicyLinter linter = new PolicyLinter(snapshot, file.report.hasOutput());
    for (int i = 0; i < snapshot.links.size(); i++) {
      linter.link(snapshot.links.get(i), snapshot.links.subList(0, i));
    }

    List<Condition> unused = new ArrayList<>(snapshot.conditions);
    unused.removeAll(snapshot.conditionsInUse());
    unused.forEach(condition -> linter.warn(condition.location, "no policy names this condition"));
    Map<String, Policy> byName = new HashMap<>();
    for (Policy policy : snapshot.policies) {
      String flaw = linter.flawOf(policy);
      if (flaw != null) {
        linter.warn(policy.location, "this policy " + flaw);
      }
      Policy namesake = byName.putIfAbsent(policy.name, policy);
      if (namesake != null && !policy.name.equals(policy.location.toString())) {
        linter.warn(
            policy.location,
            "this policy is counted together with " + namesake + ", which has the same name");
      }
    }
    return linter.warnings;
  }

  private void link(Link link, List<Link> earlier) {
    for (Link other : earlier) {
      if (other.when.covers(link.when)) {
        warn(
            link.location,
            "this link can never match: "
                + Printable.quoted(other.name)
                + " comes first and takes all its consumers");
        return;
      }
    }
  }

  private void warn(SourceLocation location, String message) {
    warnings.add(new PolicyWarning(location, message));
  }

  private @Nullable String flawOf(Policy policy) {
    if (policy.limit == null
        && SETTINGS.values().stream().noneMatch(setsIt -> setsIt.test(policy))) {
      // It still names a row in the report.
      return policy.observed || reports
          ? null
          : "has nothing to act on: it has no setting, such as importance or limit";
    }
    if (policy.when.excludesItself()) {
      return "can never win: its 'not' excludes all that it matches";
    }
    String misplaced = HostOnlySettings.inNoHost(policy);
    if (misplaced != null) {
      return "matches only in a broker, where " + misplaced + " has no effect";
    }
    for (String property : policy.keyProperties.values()) {
      String flaw = flawOfProperty(property);
      if (flaw != null) {
        return "goes by the property " + Printable.quoted(property) + ", " + flaw;
      }
    }
    for (Map.Entry<String, Predicate<Policy>> setting : SETTINGS.entrySet()) {
      Policy rival = setting.getValue().test(policy) ? rival(policy, setting.getValue()) : null;
      if (rival != null) {
        return "can never win its "
            + setting.getKey()
            + ": "
            + rival
            + " matches all that it does and comes first";
      }
    }
    if (policy.drops()
        && !policy.namesPublishing()
        && policy.when.picksClients()
        && policy.when.isConfinedToQueues()) {
      return "drops nothing: it picks consumers, and on a queue another could take the message";
    }
    if ((policy.retry != null || policy.breaker != null || policy.guaranteedShare != null)
        && policy.when.picksClients()
        && policy.when.isConfinedToQueues()) {
      return "picks consumers, so its retry, breaker or guaranteed share does not act on a queue";
    }
    return paces
            || (exempts && policy.importance != null)
            || (sortsQueues && policy.sorts())
            || policy.schedules()
            || policy.window != null
            || policy.shape != null
            || DropRules.areSetBy(policy)
        ? null
        : "has nothing to act on while the broker has memory: no destination waits for another without a capacity, a link's dispatch or a limit";
  }

  private @Nullable String flawOfProperty(String property) {
    if (snapshot.fields.containsKey(property)) {
      return null;
    }
    if (property.matches("(?s)(\\$[.\\[]|/).*")) {
      return "which looks like a path; name a value inside the body under 'fields'";
    }
    return snapshot.fields.keySet().stream()
        .filter(field -> Spelling.fold(field).equals(Spelling.fold(property)))
        .findFirst()
        .map(field -> "and not by the field " + Printable.quoted(field))
        .orElse(null);
  }

  /** Finds a policy that overrides this one's setting for every message, or returns null. */
  private @Nullable Policy rival(Policy policy, Predicate<Policy> setsIt) {
    int own = snapshot.policies.indexOf(policy);
    for (int i = 0; i < whens.length; i++) {
      Policy other = snapshot.policies.get(i);
      // The cheapest test comes first, since every pair is tried.
      if (i != own
          && outranks(other, policy, whens[i] == whens[own], i > own)
          && setsIt.test(other)
          && (policy.observed || !other.observed)
          && competesWith(other, policy)
          && other.when.covers(policy.when)) {
        return other;
      }
    }
    return null;
  }

  /**
   * Whether two policies compete for the same settings. Without an operation key a guarantee is for
   * subscribers only, and a publish policy sets importance on the producer's side, so policies for
   * different operations do not compete.
   */
  private static boolean competesWith(Policy one, Policy other) {
    return one.when.operations().equals(other.when.operations())
        || other.when.operations().equals(EnumSet.of(Operation.SUBSCRIBE));
  }

  private static boolean outranks(Policy one, Policy other, boolean sameWhen, boolean oneIsLater) {
    if (one.included != other.included) {
      return other.included;
    }
    if (one.precedence != other.precedence) {
      return one.precedence > other.precedence;
    }
    if (!sameWhen) {
      return false;
    }
    int lead = CandidatePolicy.nominalImportance(one) - CandidatePolicy.nominalImportance(other);
    return lead > 0 || (lead == 0 && oneIsLater);
  }
}
