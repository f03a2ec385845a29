package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerRegistry;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.DeadLetterStrategy;
import org.apache.activemq.broker.region.policy.IndividualDeadLetterStrategy;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.broker.region.policy.SharedDeadLetterStrategy;
import org.apache.activemq.broker.region.virtual.CompositeDestination;
import org.apache.activemq.broker.region.virtual.FilteredDestination;
import org.apache.activemq.broker.region.virtual.VirtualDestination;
import org.apache.activemq.broker.region.virtual.VirtualDestinationInterceptor;
import org.apache.activemq.broker.region.virtual.VirtualTopic;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.filter.DestinationFilter;
import org.jspecify.annotations.Nullable;

/**
 * What the configuration of this JVM's brokers says about a destination: whether it holds dead
 * letters, and which virtual destinations feed it. A message's headers cannot tell, since the
 * broker writes the same one when it forwards a message, gives up on it, or moves it for an
 * operator.
 */
final class DestinationConfiguration {
  private static final List<DestinationConfiguration> ALL = new CopyOnWriteArrayList<>();

  static {
    // An attach misses the start of the brokers that already run.
    new ArrayList<>(BrokerRegistry.getInstance().getBrokers().values())
        .forEach(DestinationConfiguration::add);
  }

  private final WeakReference<BrokerService> broker;
  private final Set<ActiveMQDestination> sharedDeadLetters = new HashSet<>();
  private final Set<List<String>> deadLetterAffixes = new HashSet<>();

  private DestinationConfiguration(BrokerService broker) {
    this.broker = new WeakReference<>(broker);
    PolicyMap policies = broker.getDestinationPolicy();
    if (policies != null) {
      noteDeadLetters(policies.getDefaultEntry());
      for (ActiveMQDestination all :
          Arrays.asList(new ActiveMQQueue(">"), new ActiveMQTopic(">"))) {
        for (Object entry : policies.get(all)) {
          noteDeadLetters((PolicyEntry) entry);
        }
      }
    }
  }

  static void add(BrokerService broker) {
    ALL.removeIf(known -> known.broker.get() == null || known.broker.get() == broker);
    ALL.add(new DestinationConfiguration(broker));
  }

  /**
   * Whether the destination is a dead-letter queue. The broker's own flag is not enough: it is set
   * with the first dead letter, and is gone after a restart.
   */
  static boolean holdsDeadLetters(ActiveMQDestination name) {
    return name.isDLQ()
        || name.getPhysicalName().startsWith("ActiveMQ.DLQ")
        || ALL.stream()
            .anyMatch(
                destinationConfiguration -> destinationConfiguration.sendsDeadLettersTo(name));
  }

  /**
   * Whether a virtual topic or a composite destination forwards messages from the one destination
   * to the other.
   */
  static boolean forwards(ActiveMQDestination from, ActiveMQDestination to) {
    return virtualDestinations()
        .anyMatch(each -> matches(each.getVirtualDestination(), from) && feeds(each, to));
  }

  /** The virtual topic that has this consumer queue; else the destination itself. */
  static ActiveMQDestination topicBehind(ActiveMQDestination queue) {
    String[] path = queue.getDestinationPaths();
    return virtualDestinations()
        .filter(each -> each instanceof VirtualTopic && feeds(each, queue))
        .flatMap(
            each -> {
              int prefix = ((VirtualTopic) each).getPrefix().split("\\.", -1).length - 1;
              return Stream.of(Arrays.stream(path).skip(prefix).collect(Collectors.joining(".")))
                  .filter(name -> !name.isEmpty())
                  .<ActiveMQDestination>map(ActiveMQTopic::new)
                  .filter(topic -> matches(each.getVirtualDestination(), topic));
            })
        .findFirst()
        .orElse(queue);
  }

  private static Stream<VirtualDestination> virtualDestinations() {
    return ALL.stream()
        .map(destinationConfiguration -> destinationConfiguration.broker.get())
        .filter(Objects::nonNull)
        .map(BrokerService::getDestinationInterceptors)
        .filter(Objects::nonNull)
        .flatMap(Stream::of)
        .filter(VirtualDestinationInterceptor.class::isInstance)
        .map(each -> ((VirtualDestinationInterceptor) each).getVirtualDestinations())
        .filter(Objects::nonNull)
        .flatMap(Stream::of);
  }

  private static boolean feeds(VirtualDestination source, ActiveMQDestination to) {
    if (source instanceof VirtualTopic) {
      return matches(new ActiveMQQueue(((VirtualTopic) source).getPrefix() + ">"), to);
    }
    if (source instanceof CompositeDestination) {
      for (Object target : ((CompositeDestination) source).getForwardTo()) {
        Object name =
            target instanceof FilteredDestination
                ? ((FilteredDestination) target).getDestination()
                : target;
        if (name instanceof ActiveMQDestination && matches((ActiveMQDestination) name, to)) {
          return true;
        }
      }
    }
    return false;
  }

  private static boolean matches(ActiveMQDestination pattern, ActiveMQDestination name) {
    return pattern.isQueue() == name.isQueue()
        && DestinationFilter.parseFilter(pattern).matches(name);
  }

  private boolean sendsDeadLettersTo(ActiveMQDestination name) {
    String text = name.getPhysicalName();
    return sharedDeadLetters.contains(name)
        || deadLetterAffixes.stream()
            .anyMatch(affix -> text.startsWith(affix.get(0)) && text.endsWith(affix.get(1)));
  }

  private void noteDeadLetters(@Nullable PolicyEntry policy) {
    DeadLetterStrategy strategy = policy == null ? null : policy.getDeadLetterStrategy();
    if (strategy instanceof SharedDeadLetterStrategy) {
      sharedDeadLetters.add(((SharedDeadLetterStrategy) strategy).getDeadLetterQueue());
    } else if (strategy instanceof IndividualDeadLetterStrategy) {
      IndividualDeadLetterStrategy individual = (IndividualDeadLetterStrategy) strategy;
      noteAffixes(individual.getQueuePrefix(), individual.getQueueSuffix());
      noteAffixes(individual.getTopicPrefix(), individual.getTopicSuffix());
    }
  }

  private void noteAffixes(@Nullable String prefix, @Nullable String suffix) {
    List<String> affixes =
        Arrays.asList(Objects.toString(prefix, ""), Objects.toString(suffix, ""));
    if (!String.join("", affixes).isEmpty()) {
      deadLetterAffixes.add(affixes);
    }
  }
}
