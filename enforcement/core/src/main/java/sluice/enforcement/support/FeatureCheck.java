package sluice.enforcement.support;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import sluice.policy.model.Limit;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.BrokerFeature;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/** Finds the settings of a policy file that one broker lacks, and says what happens instead. */
public final class FeatureCheck {
  private static final int MOST_NAMED = 3;

  private final String broker;
  private final Set<BrokerFeature> unsupported;
  private final PolicySnapshot file;
  private final List<String> sentences = new ArrayList<>();

  private FeatureCheck(String broker, Set<BrokerFeature> unsupported, PolicySnapshot file) {
    this.broker = broker;
    this.unsupported = unsupported;
    this.file = file;
  }

  /**
   * One sentence for each feature that the file asks for and the broker lacks. Observed policies
   * count too, since their figures would promise what cannot be enforced.
   *
   * @param removesContent asked only about policies that shape
   */
  public static List<String> sentencesFor(
      String broker,
      Set<BrokerFeature> unsupported,
      PolicySnapshot file,
      Predicate<Policy> removesContent) {
    FeatureCheck check = new FeatureCheck(broker, unsupported, file);
    if (file.mode != Mode.OFF) {
      check.checkQueues();
      check.checkShaping(removesContent);
      check.checkClients();
      check.checkSections();
    }
    return check.sentences;
  }

  private void checkQueues() {
    note(
        BrokerFeature.OVERTAKING,
        "overtaking inside a queue, so importance counts only between queues",
        atDispatch(
            policy ->
                policy.importance != null
                    && (policy.importance.dependsOnMessage() || policy.when.readsMessages())));
    note(
        BrokerFeature.SHARES,
        "'fair' or a guaranteed share, so a queue keeps its own order",
        atDispatch(policy -> policy.fair != null || policy.guaranteedShare != null));
    note(
        BrokerFeature.SUB_QUEUES,
        "sub-queues, so a message that is held also holds those behind it in its queue",
        atDispatch(FeatureCheck::holdsPartOfAQueue));
    note(
        BrokerFeature.RETRIES,
        "'retry' or 'breaker', so a failed message comes back as the broker decides",
        atDispatch(policy -> policy.retry != null || policy.breaker != null));
    note(BrokerFeature.DROPS, "drop rules, so nothing is dropped", atDispatch(Policy::drops));
  }

  private void checkShaping(Predicate<Policy> removesContent) {
    Predicate<Policy> withholds =
        policy -> file.enforced && !policy.observed && removesContent.test(policy);
    note(
        BrokerFeature.SHAPING,
        "shaping, so messages with content to remove are NOT DELIVERED: they stay in their queue,"
            + " and hold those behind them",
        atDispatch(policy -> shapes(policy) && withholds.test(policy)));
    note(
        BrokerFeature.SHAPING,
        "shaping, so consumers get the original messages",
        atDispatch(policy -> shapes(policy) && !withholds.test(policy)));
  }

  private void checkClients() {
    List<String> producerLimits = policies(Policy::limitsPublishing);
    if (file.capacity.ingress != null) {
      producerLimits.add(0, "capacity.ingress");
    }
    note(
        BrokerFeature.PRODUCER_LIMITS,
        "limits on producers, so it does not slow them",
        producerLimits);
    note(
        BrokerFeature.PUBLISHED_IMPORTANCE,
        "keeping the importance that a message is given when published, so that does not count at"
            + " dispatch",
        policies(Policy::ranksPublications));
    note(
        BrokerFeature.BROWSER_LIMITS,
        "slowing a browser, though what it reads counts toward the limit",
        policies(
            policy ->
                (policy.limit != null || pauses(policy))
                    && policy.when.operations().contains(Operation.QUERY)));
  }

  private void checkSections() {
    note(
        BrokerFeature.SUBSCRIBER_CAPS,
        "subscriber caps, so all are admitted",
        file.caps.stream().map(cap -> Printable.quoted(cap.name)).collect(toList()));
    note(
        BrokerFeature.DEMAND_CONDITIONS,
        "measuring utilization, backlog or waiting time, so conditions see no traffic",
        file.conditionsInUse().stream()
            .filter(condition -> condition.metric != null && condition.metric.kind.isOfDemand())
            .map(condition -> Printable.quoted(condition.name))
            .collect(toList()));
    note(
        BrokerFeature.FLEETS,
        "fleets, so it takes no part in one",
        file.fleet == null
            ? Collections.emptyList()
            : Collections.singletonList("the section 'fleet'"));
  }

  private static boolean holdsPartOfAQueue(Policy policy) {
    Limit limit = policy.limit;
    boolean holds = pauses(policy) || policy.limitsInFlight();
    return policy.limitsPartOfAQueue()
        || (holds
            && (policy.when.readsMessages() || (limit != null && limit.per == Limit.Per.PROPERTY)));
  }

  private static boolean pauses(Policy policy) {
    return Boolean.TRUE.equals(policy.pause);
  }

  private static boolean shapes(Policy policy) {
    return policy.shape != null && policy.shape.stream().anyMatch(chain -> !chain.isEmpty());
  }

  private List<String> atDispatch(Predicate<Policy> asks) {
    return policies(policy -> policy.isForSubscribers() && asks.test(policy));
  }

  private List<String> policies(Predicate<Policy> asks) {
    List<String> names = new ArrayList<>();
    file.withObserved().policies.stream().filter(asks).forEach(each -> names.add(each.toString()));
    return names;
  }

  private void note(BrokerFeature feature, String whatIsLacking, List<String> askers) {
    if (unsupported.contains(feature) && !askers.isEmpty()) {
      int named = Math.min(askers.size(), MOST_NAMED);
      sentences.add(
          broker
              + " does not support "
              + whatIsLacking
              + "; this affects "
              + String.join(", ", askers.subList(0, named))
              + (named < askers.size() ? " and " + (askers.size() - named) + " more" : ""));
    }
  }
}
