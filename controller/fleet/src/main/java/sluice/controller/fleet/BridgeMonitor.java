package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.net.URI;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.LinkMonitor;
import sluice.controller.plan.BridgeEdge;
import sluice.controller.plan.BridgePlanner;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetBroker;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.BrokerUrls;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.message.Client;

/**
 * Monitors one bridge and the other connectors that it could use, and proposes plans for it. Only
 * the fleet's thread uses it.
 */
final class BridgeMonitor {
  /**
   * The periods to wait before a stopped bridge is restored. A detour that has just been restarted,
   * or whose broker's state message is late, is not gone.
   */
  private static final int PERIODS_TO_RESTORE = 3;

  final ManagedBridge bridge;
  private final Map<URI, Probed> spares = new LinkedHashMap<>();
  private MonitoredConnection monitored;
  private @Nullable URI url;
  private int restorePeriods;

  private static final class Probed {
    final ManagedBridge.Spare connection;
    final MonitoredConnection monitored;

    Probed(ManagedBridge.Spare connection, MonitoredConnection monitored) {
      this.connection = connection;
      this.monitored = monitored;
    }
  }

  BridgeMonitor(ManagedBridge connection) {
    this.bridge = connection;
    monitored = new MonitoredConnection(MonitoredConnection.Role.BRIDGE, connection.name());
    url = connection.url();
  }

  MonitoredConnection monitoredConnection() {
    return monitored;
  }

  Stream<MonitoredConnection> all() {
    return Stream.concat(
        Stream.of(monitored), spares.values().stream().map(spare -> spare.monitored));
  }

  /** Ends a period: measures the bridge and its spare connectors. */
  void read(
      PolicySnapshot file,
      FleetSettings fleet,
      String node,
      Topology graph,
      BrokerLoadSample loadSample) {
    String peer = peerIn(fleet, graph);
    if (!Objects.equals(url, bridge.url())) {
      url = bridge.url(); // Another path, of which nothing is known yet.
      boolean alarmed = monitored.alarmed;
      monitored = new MonitoredConnection(MonitoredConnection.Role.BRIDGE, bridge.name());
      monitored.alarmed = alarmed;
    }
    ManagedBridge.TransportControl controls = bridge.controls();
    monitored.peer = peer;
    ManagedBridge.Suspension suspension = bridge.suspension();
    monitored.suspended = suspension != null && suspension.isSuspended();
    Client client = bridge.client();
    FleetBroker listed = fleet.brokers.get(peer);
    keepSpares(listed == null || controls == null ? Collections.emptyList() : listed.urls);
    monitored.match(file, fleet, node, client);
    monitored.read(bridge, loadSample, graph.node(peer));
    for (Probed spare : spares.values()) {
      spare.monitored.peer = peer;
      spare.monitored.match(file, fleet, node, client);
      spare.monitored.read(spare.connection, loadSample, graph.node(peer));
    }
  }

  /** The bridge as an edge of the topology; null unless it carries messages now. */
  @Nullable BridgeEdge edge(String node) {
    LinkMonitor health = monitored.health;
    return monitored.suspended || monitored.peer.isEmpty() || Double.isNaN(health.roundTrip())
        ? null
        : new BridgeEdge(
            node,
            monitored.peer,
            health.expectedRoundTrip(),
            reach(),
            health.isProven(),
            bridge.isDuplex());
  }

  /** The plans for this bridge, the best first. */
  List<Plan> plans(Topology graph, String node) {
    BridgePlanner planner = new BridgePlanner(graph, node, monitored.name, monitored.peer);
    if (monitored.suspended) {
      Plan back = planner.restore(monitored.health);
      restorePeriods = back == null ? 0 : Math.min(PERIODS_TO_RESTORE, restorePeriods + 1);
      return back == null || restorePeriods < PERIODS_TO_RESTORE
          ? Collections.emptyList()
          : Collections.singletonList(back);
    }
    restorePeriods = 0;
    if (monitored.health.alarm().isEmpty() || monitored.peer.isEmpty()) {
      return Collections.emptyList();
    }
    Map<URI, LinkMonitor> others = new LinkedHashMap<>();
    spares.forEach((address, spare) -> others.put(address, spare.monitored.health));
    return planner.relieve(monitored.health, others, reach(), this::obstacle);
  }

  private int reach() {
    int reach = bridge.reach();
    return reach == ManagedBridge.UNLIMITED ? Topology.LONGEST : reach;
  }

  private @Nullable String obstacle(FleetAction action) {
    return bridge.obstacle(
        action == FleetAction.REROUTE
            ? ManagedBridge.Change.SUSPEND
            : ManagedBridge.Change.SWITCH_TRANSPORT);
  }

  void close() {
    keepSpares(Collections.emptyList());
  }

  /**
   * The name of the broker at the far end, found by its id or its address, or else as last known.
   */
  private String peerIn(FleetSettings fleet, Topology graph) {
    String id = bridge.peerId();
    URI address = bridge.url();
    return Stream.concat(
            graph.nodes().stream().filter(node -> node.id.equals(id)).map(node -> node.name),
            fleet.brokers.values().stream()
                .filter(
                    peer ->
                        address != null
                            && peer.urls.stream()
                                .anyMatch(each -> BrokerUrls.isSame(each, address)))
                .map(peer -> peer.name))
        .findFirst()
        .orElse(monitored.peer);
  }

  private void keepSpares(List<URI> listed) {
    URI inUse = url;
    Map<URI, Probed> before = new HashMap<>(spares);
    spares.clear();
    for (URI address : listed) {
      if (inUse != null && !BrokerUrls.isSame(address, inUse) && !spares.containsKey(address)) {
        Probed known = before.remove(address);
        spares.put(
            address,
            known != null
                ? known
                : new Probed(
                    requireNonNull(bridge.controls()).openProbe(address),
                    new MonitoredConnection(
                        MonitoredConnection.Role.SPARE,
                        monitored.name + " at " + BrokerUrls.describe(address))));
      }
    }
    before.values().forEach(gone -> gone.connection.close());
  }
}
