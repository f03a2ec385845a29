package sluice.agent.artemis.adapter.fleet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.Bridge;
import org.apache.activemq.artemis.core.server.cluster.ClusterManager;
import org.apache.activemq.artemis.core.server.cluster.RemoteQueueBinding;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.spi.core.protocol.ConnectionEntry;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.artemis.adapter.cluster.ClusteredQueue;
import sluice.agent.artemis.adapter.cluster.QueueLoads;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.fleet.TopicClient;

/** Presents an Artemis broker, with its clients and bridges, to the code that manages a fleet. */
public final class FleetAdapter implements ManagedBroker {
  final ActiveMQServer server;

  final FleetServices fleet;
  private final Map<String, ArtemisClient> managedClients = new ConcurrentHashMap<>();
  final DeliveryTimer deliveryTimer = new DeliveryTimer(managedClients);
  private final Map<Bridge, ArtemisBridge> managedBridges = new LinkedHashMap<>();
  private boolean timing;

  /** Called by reflection. */
  public FleetAdapter(Object server, FleetServices fleet) {
    this.fleet = fleet;
    this.server = (ActiveMQServer) server;
  }

  @Override
  public boolean isRunning() {
    return server.isStarted() && server.isActive();
  }

  @Override
  public String id() {
    return String.valueOf(server.getNodeID());
  }

  @Override
  public List<ManagedClient> clients() {
    if (!timing) {
      timing = true;
      server.registerBrokerPlugin(deliveryTimer);
    }
    Map<String, List<ServerSession>> present =
        server.getSessions().stream()
            .collect(Collectors.groupingBy(session -> String.valueOf(session.getConnectionID())));
    present.values().removeIf(sessions -> sessions.stream().anyMatch(this::isNoClient));
    managedClients.keySet().retainAll(present.keySet());
    deliveryTimer.forgetSendersUnless(id -> entryOf(id) != null);
    present.forEach(
        (id, sessions) ->
            managedClients.compute(
                id,
                (same, known) ->
                    known != null && known.updateSessions(sessions)
                        ? known
                        : new ArtemisClient(this, sessions, null)));
    return new ArrayList<>(managedClients.values());
  }

  @Override
  public List<ManagedBridge> bridges() {
    ClusterManager manager = server.getClusterManager();
    Set<Bridge> present = new LinkedHashSet<>(manager.getBridges().values());
    manager
        .getClusterConnections()
        .forEach(cluster -> Collections.addAll(present, cluster.getBridges()));
    // One that the operator has stopped is left alone.
    present.removeIf(
        bridge ->
            !(bridge instanceof BridgeImpl)
                || !(managedBridges.containsKey(bridge)
                    ? managedBridges.get(bridge).isRunningOrChanging()
                    : bridge.isStarted()));
    managedBridges.entrySet().stream()
        .filter(known -> !present.contains(known.getKey()))
        .forEach(known -> known.getValue().forget());
    managedBridges.keySet().retainAll(present);
    present.forEach(
        bridge ->
            managedBridges.computeIfAbsent(
                bridge, same -> new ArtemisBridge(this, (BridgeImpl) bridge)));
    return new ArrayList<>(managedBridges.values());
  }

  @Override
  public @Nullable ManagedClient refused(Object connection, Object subscription) {
    Object id = ((ServerSession) connection).getConnectionID();
    List<ServerSession> sessions = sessionsOf(id);
    ArtemisClient managedClient =
        sessions.isEmpty() ? null : new ArtemisClient(this, sessions, (Queue) subscription);
    return managedClient == null || managedClient.hasConsumers() ? null : managedClient;
  }

  @Override
  public QueueLoad loadOf(String name) {
    Queue queue = server.locateQueue(name);
    return queue == null ? QueueLoad.UNKNOWN : QueueLoads.of(queue);
  }

  @Override
  public void offerBacklogs() {
    if (ReleaseTraits.COPIES_BEFORE_REDISTRIBUTING) {
      return;
    }
    server
        .getPostOffice()
        .getAllBindings()
        .filter(
            binding ->
                binding instanceof RemoteQueueBinding
                    && ((RemoteQueueBinding) binding).consumerCount() > 0)
        .forEach(
            binding ->
                ClusteredQueue.offerBacklog(
                    server.locateQueue(binding.getRoutingName()), (RemoteQueueBinding) binding));
  }

  @Override
  public void close() {

    server.unRegisterBrokerPlugin(deliveryTimer);
    managedBridges.values().forEach(ArtemisBridge::forget);
  }

  /** Null once the connection has ended. */
  @Nullable ConnectionEntry entryOf(Object connection) {
    return (ConnectionEntry)
        ((Map<?, ?>)
                RequiredMembers.read(
                    server.getRemotingService(),
                    PackagePrefixes.ARTEMIS
                        + "core.remoting.server.impl.RemotingServiceImpl#connections"))
            .get(connection);
  }

  List<ServerSession> sessionsOf(Object connection) {
    return server.getSessions().stream()
        .filter(session -> connection.equals(session.getConnectionID()))
        .collect(Collectors.toList());
  }

  /** Whether the session belongs to another broker of the cluster, or to a Sluice agent. */
  private boolean isNoClient(ServerSession session) {
    return server.getConfiguration().getClusterUser().equals(session.getUsername())
        || String.valueOf(session.getMetaData("jms-client-id")).startsWith(TopicClient.CLIENT_ID)
        || String.valueOf(session.getRemotingConnection().getClientID())
            .startsWith(TopicClient.CLIENT_ID);
  }
}
