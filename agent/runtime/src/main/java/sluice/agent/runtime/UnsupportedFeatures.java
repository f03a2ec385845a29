package sluice.agent.runtime;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import sluice.enforcement.support.FeatureCheck;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.BrokerFeature;

/**
 * Tells the operator which settings of the policy file the brokers in this JVM lack: in the log at
 * each load of the file, and in {@code status} for as long as the file has them.
 */
public final class UnsupportedFeatures {
  private final AgentLog log;
  private final Map<String, Set<BrokerFeature>> byBroker = new LinkedHashMap<>();
  private final List<String> sentences = new ArrayList<>();
  private PolicySnapshot file = PolicySnapshot.OFF;
  private Predicate<Policy> removesContent = policy -> false;

  public UnsupportedFeatures(AgentLog log) {
    this.log = log;
  }

  /** Records what a broker lacks. That can come before or after the file is loaded. */
  public synchronized void declare(String broker, Set<BrokerFeature> unsupported) {
    if (!unsupported.isEmpty() && byBroker.putIfAbsent(broker, unsupported) == null) {
      report(broker, unsupported);
    }
  }

  synchronized boolean includes(String broker, BrokerFeature feature) {
    return byBroker.getOrDefault(broker, Collections.emptySet()).contains(feature);
  }

  synchronized void loaded(PolicySnapshot next, Predicate<Policy> removes) {
    file = next;
    removesContent = removes;
    sentences.clear();
    byBroker.forEach(this::report);
  }

  /** What the brokers lack of that snapshot, which shapes nothing. */
  synchronized List<String> lackingFor(PolicySnapshot snapshot) {
    List<String> lacking = new ArrayList<>();
    byBroker.forEach(
        (broker, unsupported) ->
            lacking.addAll(
                FeatureCheck.sentencesFor(broker, unsupported, snapshot, policy -> false)));
    return lacking;
  }

  private void report(String broker, Set<BrokerFeature> unsupported) {
    List<String> added = FeatureCheck.sentencesFor(broker, unsupported, file, removesContent);
    sentences.addAll(added);
    log.health.unsupported(sentences);
    added.forEach(log::warn);
  }
}
