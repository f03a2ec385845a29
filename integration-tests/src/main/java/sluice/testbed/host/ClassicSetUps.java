package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.Connection;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.region.CompositeDestinationInterceptor;
import org.apache.activemq.broker.region.DestinationInterceptor;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.policy.IndividualDeadLetterStrategy;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.broker.region.virtual.CompositeQueue;
import org.apache.activemq.broker.region.virtual.VirtualDestination;
import org.apache.activemq.broker.region.virtual.VirtualDestinationInterceptor;
import org.apache.activemq.broker.region.virtual.VirtualTopic;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ActiveMQTopic;
import org.apache.activemq.network.NetworkConnector;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Threads;

/**
 * A Classic broker for random programs: its store, its network connector, and an operator's
 * commands. Destinations under {@code spilling} have memory for a few messages. Each queue has its
 * own dead-letter queue, and a topic whose name ends in {@code virtual} is a virtual topic.
 */
final class ClassicSetUps extends ClassicStores {
  /** The address of the connectors that the command {@code bridge} adds. */
  private @Nullable String ownBridges;

  @Override
  public void configure(BrokerService broker, Map<String, String> settings) throws Exception {
    super.configure(broker, settings);
    PolicyEntry spilling = usual();
    spilling.setMemoryLimit(32 * 1024);
    spilling.setProducerFlowControl(false);
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(usual());
    policies.put(new ActiveMQQueue("spilling.>"), spilling);
    policies.put(new ActiveMQQueue("Consumer.*.spilling.>"), spilling);
    policies.put(new ActiveMQTopic("spilling.>"), spilling);
    broker.setDestinationPolicy(policies);

    VirtualTopic virtual = new VirtualTopic();
    virtual.setName("*.*.*.*.*.*.virtual");
    broker.setDestinationInterceptors(new DestinationInterceptor[] {interceptorOf(virtual)});

    ownBridges = settings.get("own-bridges");
    if (settings.containsKey("network")) {
      NetworkConnector network = broker.addNetworkConnector(settings.get("network"));
      network.setDuplex(settings.containsKey("duplex"));
      network.setCheckDuplicateMessagesOnDuplex(settings.containsKey("audited"));
    }
  }

  /**
   * {@code queue NAME}, {@code bridge NAME}, {@code cut NAME} at that bridge's far end, {@code
   * unbridge NAME}, {@code forward FROM TO...} and {@code move FROM TO [SELECTOR]}.
   */
  @Override
  public long command(BrokerService broker, String[] words) throws Exception {
    RegionBroker regions = (RegionBroker) broker.getRegionBroker();
    ActiveMQQueue name = new ActiveMQQueue(words[1]);
    switch (words[0]) {
      case "queue":
        broker.getDestination(name);
        return 0;
      case "forward":
        CompositeQueue composite = new CompositeQueue();
        composite.setName(words[1]);
        composite.setForwardTo(
            Stream.of(words).skip(2).map(ActiveMQQueue::new).collect(Collectors.toList()));
        add((CompositeDestinationInterceptor) regions.getDestinationInterceptor(), composite);
        return 0;
      case "bridge":
        NetworkConnector bridge = broker.addNetworkConnector(requireNonNull(ownBridges));
        bridge.setName(words[1]);
        bridge.addDynamicallyIncludedDestination(name);
        bridge.start();
        return 0;
      case "unbridge":
        // It waits for a reconnect that is under way, which other commands need not.
        Threads.start("unbridge", broker.getNetworkConnectorByName(words[1])::stop);
        return 0;
      case "cut":
        for (Connection connection : regions.getClients()) {
          if (String.valueOf(connection.getConnectionId()).startsWith(words[1])) {
            ((TransportConnection) connection).stopAsync();
            return 0;
          }
        }
        throw new IllegalStateException("no bridge " + words[1]);
      case "move":
        Queue from = (Queue) requireNonNull(regions.getQueueRegion().getDestinationMap().get(name));
        return from.moveMatchingMessagesTo(
            broker.getAdminConnectionContext(),
            words.length > 3 ? words[3] : "",
            new ActiveMQQueue(words[2]));
      default:
        return super.command(broker, words);
    }
  }

  private static void add(CompositeDestinationInterceptor all, VirtualDestination destination) {
    DestinationInterceptor[] more =
        Arrays.copyOf(all.getInterceptors(), all.getInterceptors().length + 1);
    more[more.length - 1] = interceptorOf(destination);
    all.setInterceptors(more);
  }

  private static DestinationInterceptor interceptorOf(VirtualDestination destination) {
    VirtualDestinationInterceptor interceptor = new VirtualDestinationInterceptor();
    interceptor.setVirtualDestinations(new VirtualDestination[] {destination});
    return interceptor;
  }

  private static PolicyEntry usual() {
    IndividualDeadLetterStrategy deadLetters = new IndividualDeadLetterStrategy();
    deadLetters.setQueuePrefix("");
    deadLetters.setQueueSuffix(".dead");
    deadLetters.setProcessNonPersistent(true);
    PolicyEntry policy = new NoExpiryCheckDuringMoves();
    policy.setDeadLetterStrategy(deadLetters);
    policy.setExpireMessagesPeriod(1000);
    return policy;
  }

  /**
   * Turns off the check for expiry in the queues that messages are moved from, whose names end in
   * {@code source}. On a stock broker too, a move misses what that check is just paging in.
   */
  private static final class NoExpiryCheckDuringMoves extends PolicyEntry {
    @Override
    public void configure(Broker broker, Queue queue) {
      super.configure(broker, queue);
      if (queue.getName().endsWith(".source")) {
        queue.setExpireMessagesPeriod(0);
      }
    }
  }
}
