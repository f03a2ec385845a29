package sluice.agent.classic.adapter.fleet;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnectionState;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.BaseDestination;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DestinationFilter;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.TopicRegion;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.state.ConnectionState;
import org.apache.activemq.util.SubscriptionKey;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.CapHooks;
import sluice.agent.classic.adapter.dispatch.RemoteBacklogs;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.fleet.QueueLoad;

/**
 * Presents a Classic broker, with its clients and network bridges, to the code that manages a
 * fleet.
 */
public final class FleetAdapter implements ManagedBroker {
  final FleetServices fleet;

  final ClientMoveConstraints constraints =
      new ClientMoveConstraints(this::regions, System::nanoTime);
  private final BrokerService broker;
  private Map<ConnectionId, ClassicClient> managedClients = new HashMap<>();
  private Map<List<?>, ClassicBridge> managedBridges = new LinkedHashMap<>();

  /** Called by reflection. */
  public FleetAdapter(Object broker, FleetServices fleet) {
    this.fleet = fleet;
    this.broker = (BrokerService) broker;
  }

  @Override
  public boolean isRunning() {
    return broker.isStarted() && !broker.isStopping() && !broker.isStopped();
  }

  @Override
  public String id() {
    return regions().getBrokerId().toString();
  }

  @Override
  public List<ManagedClient> clients() {
    constraints.wakeQueuesAfterDepartures(); // The fleet asks for the clients once a period.
    Map<ConnectionId, ClassicClient> present = new LinkedHashMap<>();
    for (ConnectionState each :
        regions().getConnectionStates().values().toArray(new ConnectionState[0])) {
      ConnectionId id = each.getInfo().getConnectionId();
      TransportConnectionState state = (TransportConnectionState) each;
      ClassicClient known = managedClients.get(id);
      ClassicClient managedClient =
          known != null && known.isOn(state) ? known : ClassicClient.of(this, state);
      if (managedClient != null) {
        present.put(id, managedClient);
      }
    }
    managedClients = present;
    return new ArrayList<>(present.values());
  }

  @Override
  public List<ManagedBridge> bridges() {
    Map<List<?>, ClassicBridge> present = new LinkedHashMap<>();
    for (NetworkConnector connector : broker.getNetworkConnectors()) {
      Collection<?> addresses =
          ClassicBridge.onlyAddressOf(connector) != null
              ? Collections.singletonList(null)
              : ClassicBridge.bridgesOf(connector).keySet();
      for (Object address : addresses) {
        List<?> key = Arrays.asList(connector, address);
        ClassicBridge known = managedBridges.get(key);
        // One that the operator has stopped is left alone.
        if (known != null ? known.isManaged() : connector.isStarted()) {
          present.put(
              key, known != null ? known : new ClassicBridge(this, connector, (URI) address));
        }
      }
    }
    managedBridges.values().stream()
        .filter(known -> !present.containsValue(known))
        .forEach(ClassicBridge::forget);
    managedBridges = present;
    return new ArrayList<>(present.values());
  }

  @Override
  public @Nullable ManagedClient refused(Object connection, Object subscription) {
    CapHooks.Refused refused = (CapHooks.Refused) connection;
    ConnectionState state = regions().getConnectionStates().get(refused.context.getConnectionId());
    ClassicClient managedClient =
        state == null || refused.context.getBroker().getBrokerService() != broker
            ? null
            : ClassicClient.of(this, (TransportConnectionState) state);
    return managedClient == null
        ? null
        : managedClient.withRefusedRequest((ConsumerInfo) subscription, refused.answer);
  }

  @Override
  public QueueLoad loadOf(String name) {
    Queue queue = queueNamed(name);
    return queue == null ? QueueLoad.UNKNOWN : RemoteBacklogs.loadOf(queue);
  }

  @Override
  public void close() {

    BrokerInternals.asHost(
        () -> {
          for (ClassicBridge managedBridge : managedBridges.values()) {
            try {
              managedBridge.startIfParked();
            } catch (Exception fault) {
              LOG.fault("starting a bridge again", fault);
            }
          }
        });
    managedClients.values().forEach(ClassicClient::forget);
    managedBridges.values().forEach(ClassicBridge::forget);
  }

  /** The client id of each durable subscription, whether or not it is open. */
  Stream<String> durableSubscribers() {
    return ((TopicRegion) regions().getTopicRegion())
        .getDurableSubscriptions().keySet().stream().map(SubscriptionKey::getClientId);
  }

  boolean auditsNetworkProducers() {
    return broker.getTransportConnectors().stream()
        .anyMatch(TransportConnector::isAuditNetworkProducers);
  }

  private @Nullable Queue queueNamed(String name) {
    Destination found =
        unwrap(regions().getQueueRegion().getDestinationMap().get(new ActiveMQQueue(name)));
    return found instanceof Queue ? (Queue) found : null;
  }

  /** The queue or topic itself, without the filters that interceptors have put around it. */
  static @Nullable Destination unwrap(@Nullable Destination wrapped) {
    return wrapped instanceof DestinationFilter
        ? ((DestinationFilter) wrapped).getAdaptor(BaseDestination.class)
        : wrapped;
  }

  RegionBroker regions() {
    return (RegionBroker) broker.getRegionBroker();
  }
}
