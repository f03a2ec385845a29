package sluice.policy.resolve;

import static java.util.Collections.singletonList;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.BreakerRule;
import sluice.policy.model.Condition;
import sluice.policy.model.Metric;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.RetryRule;
import sluice.spi.host.Printable;

/** Finds the settings of a file that act only in a broker, or only in an application. */
public final class HostOnlySettings {
  private static final int MOST_NAMED = 3;
  private static final List<String> BROKER_KEYS =
      Arrays.asList("session", "link", "bridge", "older-than");

  /** The settings of a policy, by their names in a sentence. */
  private static final Map<String, Predicate<Policy>> OF_APPLICATIONS = new LinkedHashMap<>();

  private static final Map<String, Predicate<Policy>> OF_BROKERS = new LinkedHashMap<>();

  static {
    OF_APPLICATIONS.put(
        "'concurrent'", policy -> policy.limit != null && policy.limit.concurrent > 0);
    OF_APPLICATIONS.put("'max-wait'", policy -> policy.limit != null && policy.limit.hasMaxWait());
    OF_APPLICATIONS.put(
        "'set-jms-priority'", policy -> Boolean.TRUE.equals(policy.setsJmsPriority));
    OF_APPLICATIONS.put("'async'", policy -> policy.async != null && policy.async > 0);
    OF_APPLICATIONS.put("'lease'", policy -> policy.leaseNanos != null);
    OF_APPLICATIONS.put(
        "'shape' on publish", policy -> shapes(policy) && !policy.isForSubscribers());
    OF_APPLICATIONS.put(
        "'max-delay' on publish",
        policy ->
            policy.maxDelayNanos != null && policy.maxDelayNanos > 0 && !policy.isForSubscribers());

    OF_BROKERS.put("'fair'", policy -> policy.fair != null);
    OF_BROKERS.put("'pause'", policy -> Boolean.TRUE.equals(policy.pause));
    OF_BROKERS.put("'retry'", policy -> policy.retry != null && policy.retry != RetryRule.OFF);
    OF_BROKERS.put(
        "'breaker'", policy -> policy.breaker != null && policy.breaker != BreakerRule.OFF);
    OF_BROKERS.put("'window'", policy -> policy.window != null && !policy.window.isOff());
    OF_BROKERS.put("'in-flight'", Policy::limitsInFlight);
    OF_BROKERS.put("'scope: fleet'", policy -> policy.limit != null && policy.limit.isFleetWide);
    OF_BROKERS.put("a 'guarantee' in percent", policy -> policy.guaranteedShare != null);
    OF_BROKERS.put(
        "'max-backlog'", policy -> policy.maxBacklog != null && policy.maxBacklog.amount > 0);
    OF_BROKERS.put("'replace'", policy -> policy.replace != null && policy.replace.isOn);
    OF_BROKERS.put(
        "the modifier 'match'", policy -> policy.modifiers != null && policy.modifiers.match != 0);
    OF_BROKERS.put(
        "'shape' for subscribers", policy -> shapes(policy) && !policy.namesPublishing());
    for (String key : BROKER_KEYS) {
      OF_BROKERS.put(
          "matching on '" + key + "'", policy -> policy.when.mentions(singletonList(key)));
    }
  }

  private HostOnlySettings() {}

  /** For each setting of the file that a broker ignores, the setting and where it stands. */
  public static Map<String, String> ofApplications(PolicySnapshot file) {
    Map<String, String> found = inPolicies(OF_APPLICATIONS, file);
    addIf(found, file.capacity.send != null, "capacity.send");
    addIf(found, file.capacity.handlers > 0, "capacity.handlers");
    return found;
  }

  /** The same for the settings that an application ignores. */
  public static Map<String, String> ofBrokers(PolicySnapshot file) {
    Map<String, String> found = inPolicies(OF_BROKERS, file);
    addIf(found, file.capacity.dispatch != null, "capacity.dispatch");
    addIf(found, file.capacity.ingress != null, "capacity.ingress");
    addIf(found, !file.links.isEmpty(), "'links'");
    addIf(found, !file.caps.isEmpty(), "'subscribers'");

    for (Condition condition : file.conditionsInUse()) {
      Metric metric = condition.metric;
      addIf(
          found,
          metric != null && (metric.kind.isOfDemand() || metric.kind == Metric.Kind.SCALE_OUT),
          "the metric of condition " + Printable.quoted(condition.name));
    }
    return found;
  }

  /** A setting of the policy that acts nowhere, since its {@code when} needs a broker; or null. */
  static @Nullable String inNoHost(Policy policy) {
    return !policy.when.has(BROKER_KEYS)
        ? null
        : OF_APPLICATIONS.entrySet().stream()
            .filter(setting -> setting.getValue().test(policy))
            .map(Map.Entry::getKey)
            .findFirst()
            .orElse(null);
  }

  private static Map<String, String> inPolicies(
      Map<String, Predicate<Policy>> settings, PolicySnapshot file) {
    Map<String, String> found = new LinkedHashMap<>();
    settings.forEach(
        (setting, isSetBy) -> {
          List<Policy> users =
              file.withObserved().policies.stream().filter(isSetBy).collect(Collectors.toList());
          if (!users.isEmpty()) {
            found.put(
                setting,
                users.stream()
                    .limit(MOST_NAMED)
                    .map(Policy::toString)
                    .collect(
                        Collectors.joining(
                            ", ",
                            setting + " in ",
                            users.size() > MOST_NAMED
                                ? " and " + (users.size() - MOST_NAMED) + " more"
                                : "")));
          }
        });
    return found;
  }

  private static void addIf(Map<String, String> found, boolean isSet, String setting) {
    if (isSet) {
      found.put(setting, setting);
    }
  }

  private static boolean shapes(Policy policy) {
    return policy.shape != null && policy.shape.stream().anyMatch(chain -> !chain.isEmpty());
  }
}
