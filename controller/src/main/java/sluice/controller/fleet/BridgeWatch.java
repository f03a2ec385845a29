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
import sluice.controller.link.Monitor;
import sluice.controller.plan.BridgePlanner;
import sluice.controller.plan.Edge;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.controller.site.BridgeLine;
import sluice.policy.match.Client;
import sluice.policy.model.Fleet;
import sluice.policy.model.Peer;
import sluice.policy.model.Snapshot;

/** One bridge, and the other connectors that it could use. Only the fleet's thread uses it. */
final class BridgeWatch {
  /** A detour that has just been restarted, or whose beacon is late, is not gone. */
  private static final int PERIODS_TO_RESTORE = 3;

  final BridgeLine line;
  private final Map<URI, Probed> spares = new LinkedHashMap<>();
  private Watched watched;
  private @Nullable URI url;
  private int recalls;

  private static final class Probed {
    final BridgeLine.Spare line;
    final Watched watched;

    Probed(BridgeLine.Spare line, Watched watched) {
      this.line = line;
      this.watched = watched;
    }
  }

  BridgeWatch(BridgeLine line) {
    this.line = line;
    watched = new Watched(Watched.Role.BRIDGE, line.name());
    url = line.url();
  }

  Watched watched() {
    return watched;
  }

  Stream<Watched> all() {
    return Stream.concat(Stream.of(watched), spares.values().stream().map(spare -> spare.watched));
  }

  /** Ends a period. */
  void read(Snapshot file, Fleet fleet, String node, Topology graph, Weather weather) {
    String peer = peerIn(fleet, graph);
    if (!Objects.equals(url, line.url())) {
      url = line.url(); // Another path, of which nothing is known yet.
      boolean alarmed = watched.alarmed;
      watched = new Watched(Watched.Role.BRIDGE, line.name());
      watched.alarmed = alarmed;
    }
    BridgeLine.Controls controls = line.controls();
    watched.peer = peer;
    BridgeLine.Parking parking = line.parking();
    watched.parked = parking != null && parking.isParked();
    Client client = line.client();
    Peer listed = fleet.brokers.get(peer);
    keepSpares(listed == null || controls == null ? Collections.emptyList() : listed.urls);
    watched.match(file, fleet, node, client);
    watched.read(line, weather, graph.node(peer));
    for (Probed spare : spares.values()) {
      spare.watched.peer = peer;
      spare.watched.match(file, fleet, node, client);
      spare.watched.read(spare.line, weather, graph.node(peer));
    }
  }

  /** Null unless it carries messages now. */
  @Nullable Edge edge(String node) {
    Monitor health = watched.health;
    return watched.parked || watched.peer.isEmpty() || Double.isNaN(health.roundTrip())
        ? null
        : new Edge(
            node, watched.peer, health.outlook(), line.reach(), health.isProven(), line.isDuplex());
  }

  /** The best first. */
  List<Plan> plans(Topology graph, String node) {
    BridgePlanner planner = new BridgePlanner(graph, node, watched.name, watched.peer);
    if (watched.parked) {
      Plan back = planner.restore(watched.health);
      recalls = back == null ? 0 : Math.min(PERIODS_TO_RESTORE, recalls + 1);
      return back == null || recalls < PERIODS_TO_RESTORE
          ? Collections.emptyList()
          : Collections.singletonList(back);
    }
    recalls = 0;
    if (watched.health.alarm().isEmpty() || watched.peer.isEmpty()) {
      return Collections.emptyList();
    }
    Map<URI, Monitor> others = new LinkedHashMap<>();
    spares.forEach((address, spare) -> others.put(address, spare.watched.health));
    return planner.relieve(watched.health, others, line.reach(), line::obstacle);
  }

  void close() {
    keepSpares(Collections.emptyList());
  }

  /** By its id, by its address, or as before. */
  private String peerIn(Fleet fleet, Topology graph) {
    String id = line.peerId();
    URI address = line.url();
    return Stream.concat(
            graph.nodes().stream().filter(node -> node.id.equals(id)).map(node -> node.name),
            fleet.brokers.values().stream()
                .filter(
                    peer ->
                        address != null
                            && peer.urls.stream().anyMatch(each -> Peer.isSame(each, address)))
                .map(peer -> peer.name))
        .findFirst()
        .orElse(watched.peer);
  }

  private void keepSpares(List<URI> listed) {
    URI inUse = url;
    Map<URI, Probed> before = new HashMap<>(spares);
    spares.clear();
    for (URI address : listed) {
      if (inUse != null && !Peer.isSame(address, inUse) && !spares.containsKey(address)) {
        Probed known = before.remove(address);
        spares.put(
            address,
            known != null
                ? known
                : new Probed(
                    requireNonNull(line.controls()).dial(address),
                    new Watched(
                        Watched.Role.SPARE, watched.name + " at " + Peer.describe(address))));
      }
    }
    before.values().forEach(gone -> gone.line.close());
  }
}
