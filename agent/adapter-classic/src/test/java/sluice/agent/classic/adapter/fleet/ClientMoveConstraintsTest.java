package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Set;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DestinationFactoryImpl;
import org.apache.activemq.broker.region.DestinationFilter;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.network.ConditionalNetworkBridgeFilterFactory;
import org.apache.activemq.network.DiscoveryNetworkConnector;
import org.apache.activemq.network.NetworkConnector;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClientMoveConstraintsTest {
  private static final ActiveMQQueue JOBS = new ActiveMQQueue("jobs");

  private final BrokerService broker = new BrokerService();
  private ClientMoveConstraints constraints;
  private long now;
  private int wakeUps;

  @BeforeEach
  void allowReplays() throws Exception {
    ConditionalNetworkBridgeFilterFactory replay = new ConditionalNetworkBridgeFilterFactory();
    replay.setReplayWhenNoConsumers(true);
    replay.setReplayDelay(500);
    replay.setSelectorAware(true);
    PolicyEntry entry = new PolicyEntry();
    entry.setNetworkBridgeFilterFactory(replay);
    broker.setDestinationPolicy(new PolicyMap());
    broker.getDestinationPolicy().setDefaultEntry(entry);
    broker.setPersistent(false);
    RegionBroker regions = regionsThatCountWakeUps();
    constraints = new ClientMoveConstraints(() -> regions, () -> now);
  }

  @ParameterizedTest
  @CsvSource({
    "true, false, 2, true",
    "true, false, -1, true",
    "true, false, 1, false",
    "true, true, 2, false",
    "false, false, 2, false"
  })
  void aBridgeThatKeepsTheFirstRouteInsteadOfTheShortestKeepsTheClientHere(
      boolean suppresses, boolean prefersShorter, int hops, boolean refused) throws Exception {
    NetworkConnector bridge = new DiscoveryNetworkConnector();
    bridge.setName("to_b");
    bridge.setSuppressDuplicateQueueSubscriptions(suppresses);
    bridge.setDecreaseNetworkConsumerPriority(prefersShorter);
    bridge.setNetworkTTL(hops);
    broker.addNetworkConnector(bridge);

    String obstacle = constraints.strands(JOBS, new ConnectionId("worker"));

    if (refused) {
      assertThat(obstacle).contains("to_b", "decreaseNetworkConsumerPriority");
    } else {
      assertThat(obstacle).isNull();
    }
  }

  @Test
  void aQueueIsWokenOnceHoweverLongTheFleetsPeriodIs() {
    constraints.noteDeparture(JOBS);

    now += HOURS.toNanos(1);
    constraints.wakeQueuesAfterDepartures();
    constraints.wakeQueuesAfterDepartures();

    assertThat(wakeUps).isEqualTo(1);
  }

  private RegionBroker regionsThatCountWakeUps() throws Exception {
    Destination queue =
        new DestinationFilter(null) {
          @Override
          public void wakeup() {
            wakeUps++;
          }
        };
    return new RegionBroker(
        broker,
        null,
        broker.getSystemUsage(),
        new DestinationFactoryImpl(broker, null, broker.getPersistenceAdapter()),
        null,
        null,
        null) {
      @Override
      public Set<Destination> getDestinations(ActiveMQDestination name) {
        return Set.of(queue);
      }
    };
  }
}
