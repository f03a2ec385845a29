package sluice.agent.artemis.adapter.fleet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.Bridge;
import org.apache.activemq.artemis.core.server.cluster.ClusterManager;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.spi.core.protocol.ConnectionEntry;
import org.jspecify.annotations.Nullable;
import sluice.agent.fleet.Changes;
import sluice.agent.fleet.FleetThreads;
import sluice.agent.jms.TopicClients;
import sluice.agent.runtime.Members;
import sluice.controller.site.BridgeLine;
import sluice.controller.site.ClientLine;
import sluice.controller.site.Site;

/** An Artemis broker in a fleet. */
public final class BrokerSite implements Site {
  final ActiveMQServer server;
  final Changes changes = new Changes();
  final ExecutorService probes =
      FleetThreads.eachAtOnce("fleet-probe", ActiveMQServer.class.getClassLoader());
  private final Map<String, Visitor> visitors = new ConcurrentHashMap<>();
  final Stopwatch stopwatch = new Stopwatch(visitors);
  private final Map<Bridge, Crossing> crossings = new LinkedHashMap<>();
  private boolean timing;

  /** Called by name. */
  public BrokerSite(Object server) {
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
  public List<ClientLine> clients() {
    if (!timing) {
      timing = true;
      server.registerBrokerPlugin(stopwatch);
    }
    Map<String, List<ServerSession>> present =
        server.getSessions().stream()
            .collect(Collectors.groupingBy(session -> String.valueOf(session.getConnectionID())));
    present.values().removeIf(sessions -> sessions.stream().anyMatch(this::isNoClient));
    visitors.keySet().retainAll(present.keySet());
    stopwatch.forgetSendersUnless(id -> entryOf(id) != null);
    present.forEach(
        (id, sessions) ->
            visitors.compute(
                id,
                (same, known) ->
                    known != null && known.follow(sessions)
                        ? known
                        : new Visitor(this, sessions, null)));
    return new ArrayList<>(visitors.values());
  }

  @Override
  public List<BridgeLine> bridges() {
    ClusterManager manager = server.getClusterManager();
    Set<Bridge> present = new LinkedHashSet<>(manager.getBridges().values());
    manager
        .getClusterConnections()
        .forEach(cluster -> Collections.addAll(present, cluster.getBridges()));
    // One that the operator has stopped is left alone.
    present.removeIf(
        bridge ->
            !(bridge instanceof BridgeImpl)
                || !(crossings.containsKey(bridge)
                    ? crossings.get(bridge).isInHand()
                    : bridge.isStarted()));
    crossings.entrySet().stream()
        .filter(known -> !present.contains(known.getKey()))
        .forEach(known -> known.getValue().forget());
    crossings.keySet().retainAll(present);
    present.forEach(
        bridge ->
            crossings.computeIfAbsent(bridge, same -> new Crossing(this, (BridgeImpl) bridge)));
    return new ArrayList<>(crossings.values());
  }

  @Override
  public @Nullable ClientLine refused(Object connection, Object subscription) {
    Object id = ((ServerSession) connection).getConnectionID();
    List<ServerSession> sessions = sessionsOf(id);
    Visitor visitor = sessions.isEmpty() ? null : new Visitor(this, sessions, (Queue) subscription);
    return visitor == null || visitor.hasConsumers() ? null : visitor;
  }

  @Override
  public void close() {
    changes.close();
    server.unRegisterBrokerPlugin(stopwatch);
    crossings.values().forEach(Crossing::forget);
  }

  /** Null once the connection has ended. */
  @Nullable ConnectionEntry entryOf(Object connection) {
    return (ConnectionEntry)
        ((Map<?, ?>) Members.read(server.getRemotingService(), "connections")).get(connection);
  }

  List<ServerSession> sessionsOf(Object connection) {
    return server.getSessions().stream()
        .filter(session -> connection.equals(session.getConnectionID()))
        .collect(Collectors.toList());
  }

  /** Another broker of the cluster, or an agent. */
  private boolean isNoClient(ServerSession session) {
    return server.getConfiguration().getClusterUser().equals(session.getUsername())
        || String.valueOf(session.getMetaData("jms-client-id")).startsWith(TopicClients.CLIENT_ID)
        || String.valueOf(session.getRemotingConnection().getClientID())
            .startsWith(TopicClients.CLIENT_ID);
  }
}
