package sluice.controller.plan;

import java.net.URI;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetBroker;
import sluice.policy.model.FleetSettings;
import sluice.spi.fleet.BrokerUrls;
import sluice.spi.fleet.ClientTraits;

/**
 * Finds the brokers and connectors that a client could move to, and estimates its round trip at
 * each.
 */
final class ClientPlacements {
  /**
   * How far above the low-battery threshold a broker must be to take clients, so that it is not the
   * next to be drained.
   */
  private static final double SPARE_CHARGE = 0.05;

  private final FleetSettings fleet;
  private final Topology graph;
  private final BrokerNode home;
  private final Map<List<Object>, Map<String, BridgePath>> paths = new HashMap<>();
  private final Map<String, Integer> taken = new HashMap<>();

  /**
   * One broker and connector that a client could use. The round trip includes the bridges back to
   * the client's present broker.
   */
  static final class Placement {
    final BrokerNode node;
    final URI url;
    final double roundTripMillis;

    Placement(BrokerNode node, URI url, double roundTripMillis) {
      this.node = node;
      this.url = url;
      this.roundTripMillis = roundTripMillis;
    }
  }

  ClientPlacements(FleetSettings fleet, Topology graph, BrokerNode home) {
    this.fleet = fleet;
    this.graph = graph;
    this.home = home;
  }

  /** The client's best placement at each other broker that can take it. */
  Stream<Placement> elsewhere(MovableClient client) {
    return graph.nodes().stream()
        .filter(node -> !node.name.equals(home.name))
        .map(node -> at(node, client))
        .filter(Objects::nonNull);
  }

  /** The best connector of that broker; null if the client cannot go there. */
  @Nullable Placement at(BrokerNode node, MovableClient client) {
    FleetBroker peer = fleet.brokers.get(node.name);
    boolean stays = node.name.equals(home.name);
    double bridges =
        stays ? 0 : takesClients(node, client) ? bridgesTo(node, client.traits) : Double.NaN;
    Placement best = null;
    for (URI url : peer == null ? Collections.<URI>emptyList() : peer.urls) {
      boolean same = BrokerUrls.transportOf(url).equals(client.transport);
      // Other clients of the same link show what round trip a connector gives. Without any, only
      // the client's present transport is known to work, and its best round trip so far is assumed.
      double own = Double.isNaN(client.health.best()) ? 0 : client.health.best();
      double millis =
          bridges
              + node.clientRoundTrips.getOrDefault(
                  BrokerNode.roundTripKey(client.link, BrokerUrls.transportOf(url)),
                  same ? own : Double.NaN);
      if (!(stays && same)
          && !client.traits.forbiddenTransports.contains(BrokerUrls.transportOf(url))
          && millis < (best == null ? Double.POSITIVE_INFINITY : best.roundTripMillis)) {
        best = new Placement(node, url, millis);
      }
    }
    return best;
  }

  boolean isStandby(BrokerNode node) {
    FleetBroker peer = fleet.brokers.get(node.name);
    return peer != null && peer.standby;
  }

  /** Counts a client that is planned to go there. */
  void take(Placement placement) {
    taken.merge(placement.node.name, 1, Integer::sum);
  }

  int takenAt(BrokerNode node) {
    return taken.getOrDefault(node.name, 0);
  }

  private boolean takesClients(BrokerNode node, MovableClient client) {
    return !(node.battery < fleet.thresholds.lowBattery + SPARE_CHARGE)
        && !(node.load > fleet.thresholds.overload)
        && (!client.traits.consumes || node.freeSlots > takenAt(node));
  }

  /**
   * The round trip over bridges between that broker and this one. NaN unless the client could still
   * exchange messages with every broker that it can now.
   */
  private double bridgesTo(BrokerNode node, ClientTraits traits) {
    double millis = 0;
    if (traits.consumes || !traits.produces) {
      millis = keeps(node, true);
    }
    if (traits.produces || !traits.consumes) {
      millis = Math.max(millis, keeps(node, false));
    }
    if (traits.leavesBacklog) {
      for (Map.Entry<String, BridgePath> feeder : pathsOf(home, true, 0).entrySet()) {
        if (!feeder.getKey().equals(node.name)
            && !pathsOf(home, false, feeder.getValue().hops).containsKey(node.name)) {
          return Double.NaN;
        }
      }
    }
    return millis;
  }

  private double keeps(BrokerNode node, boolean inward) {
    Map<String, BridgePath> there = pathsOf(node, inward, 0);
    BridgePath toHome = there.get(home.name);
    return toHome != null
            && pathsOf(home, inward, 0).keySet().stream()
                .allMatch(other -> other.equals(node.name) || there.containsKey(other))
        ? toHome.roundTripMillis
        : Double.NaN;
  }

  private Map<String, BridgePath> pathsOf(BrokerNode node, boolean inward, int crossed) {
    return paths.computeIfAbsent(
        Arrays.asList(node.name, inward, crossed),
        unused -> graph.bridgePaths(node.name, inward, crossed, edge -> true));
  }
}
