package sluice.enforcement.support;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.enforcement.Enforcer;
import sluice.enforcement.PolicyUsage;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.HostOnlySettings;
import sluice.spi.host.Printable;

/**
 * Finds the settings of the file in force that do nothing in this JVM: those for another kind of
 * host, policies that match no message, and properties that no message carries. It takes no lock of
 * a provider's.
 */
public final class IdleSettings {
  /** Of each kind, so that a large file floods neither the log nor {@code status}. */
  private static final int MOST_FINDINGS = 20;

  /** The most policies for which a nearest name is searched. */
  private static final int MOST_SEARCHED = 100;

  private final Enforcer enforcer;
  private List<?> searchedFor = Collections.emptyList();
  private Map<String, String> misspelt = Collections.emptyMap();

  public IdleSettings(Enforcer enforcer) {
    this.enforcer = enforcer;
  }

  /** A sentence for each finding, under a key that stays the same while the finding does. */
  public synchronized Map<String, String> find(PolicySnapshot file, Set<JvmRole> sides) {
    Map<String, String> found = new LinkedHashMap<>();
    if (file.mode == Mode.OFF || sides.isEmpty()) {
      return found;
    }
    if (!sides.contains(JvmRole.APPLICATION)) {
      HostOnlySettings.ofApplications(file)
          .forEach(
              (key, setting) ->
                  found.put(
                      key,
                      setting
                          + " has no effect here: it acts in an application, and this JVM has made no JMS call"));
    }
    if (!sides.contains(JvmRole.BROKER)) {
      HostOnlySettings.ofBrokers(file)
          .forEach(
              (key, setting) ->
                  found.put(
                      key,
                      setting
                          + " has no effect here: it acts in a broker, and this JVM runs none"));
    }
    found.putAll(missingProperties(file));
    found.putAll(misspeltNames(unmatched(file)));
    return found;
  }

  /** The policies that no message has matched since their {@code when} was last edited. */
  public List<Policy> unmatched(PolicySnapshot file) {
    PolicyUsage usage = PolicyUsage.of(enforcer);
    List<Policy> unmatched =
        file.withObserved().policies.stream()
            .filter(policy -> file.mode != Mode.OFF && !usage.hasMatched(policy))
            .collect(Collectors.toList());
    if (unmatched.stream().anyMatch(Policy::drops)) {
      // A drop rule can act on a queue that has neither a gate nor a sorter.
      Set<String> dropping =
          enforcer.metrics.settle().stream()
              .filter(counts -> counts.get(CounterKind.DROPPED) > 0)
              .map(counts -> counts.policy)
              .collect(Collectors.toSet());
      unmatched.removeIf(policy -> dropping.contains(policy.name));
    }
    return unmatched;
  }

  private Map<String, String> missingProperties(PolicySnapshot file) {
    PolicyUsage usage = PolicyUsage.of(enforcer);
    Map<String, String> found = new LinkedHashMap<>();
    for (Policy policy : file.withObserved().policies) {
      policy.keyProperties.forEach(
          (key, property) -> {
            if (found.size() < MOST_FINDINGS && usage.isMissing(policy, property)) {
              found.put(
                  key + " " + property + " " + policy.when.textHash(),
                  "no message that "
                      + policy
                      + " matches has had the "
                      + (file.fields.containsKey(property) ? "field " : "property ")
                      + Printable.quoted(property)
                      + ", so its '"
                      + key
                      + "' "
                      + (key.equals("replace") ? "replaces nothing" : "takes them all for one"));
            }
          });
    }
    return found;
  }

  /** The search is repeated only when the policies or the names in use have changed. */
  private Map<String, String> misspeltNames(List<Policy> unmatched) {
    if (unmatched.isEmpty()) {
      return Collections.emptyMap();
    }
    NamesInUse names = new NamesInUse(enforcer.metrics);
    List<Policy> searched =
        new ArrayList<>(unmatched.subList(0, Math.min(unmatched.size(), MOST_SEARCHED)));
    List<?> key = Arrays.asList(searched, names.key());
    if (!key.equals(searchedFor)) {
      searchedFor = key;
      misspelt = new LinkedHashMap<>();
      for (Policy policy : searched) {
        String advice = misspelt.size() < MOST_FINDINGS ? names.adviceFor(policy.when) : null;
        if (advice != null) {
          misspelt.put(
              "unmatched " + policy.when.textHash(), policy + " has matched no message; " + advice);
        }
      }
    }
    return misspelt;
  }
}
