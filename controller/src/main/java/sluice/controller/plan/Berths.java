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
import sluice.policy.model.Fleet;
import sluice.policy.model.Peer;

/** Where a client of one broker could go, and what its round trip would be there. */
final class Berths {
  /** A broker that takes clients must not be the next to be drained. */
  private static final double SPARE_CHARGE = 0.05;

  private final Fleet fleet;
  private final Topology graph;
  private final Node home;
  private final Map<List<Object>, Map<String, Way>> ways = new HashMap<>();
  private final Map<String, Integer> taken = new HashMap<>();

  /** One place, with the bridges to the client's counterparts counted in. */
  static final class Berth {
    final Node node;
    final URI url;
    final double roundTripMillis;

    Berth(Node node, URI url, double roundTripMillis) {
      this.node = node;
      this.url = url;
      this.roundTripMillis = roundTripMillis;
    }
  }

  Berths(Fleet fleet, Topology graph, Node home) {
    this.fleet = fleet;
    this.graph = graph;
    this.home = home;
  }

  /** At most one at each other broker. */
  Stream<Berth> elsewhere(Guest guest) {
    return graph.nodes().stream()
        .filter(node -> !node.name.equals(home.name))
        .map(node -> at(node, guest))
        .filter(Objects::nonNull);
  }

  /** The best connector of that broker; null if the client cannot go there. */
  @Nullable Berth at(Node node, Guest guest) {
    Peer peer = fleet.brokers.get(node.name);
    boolean stays = node.name.equals(home.name);
    double bridges =
        stays ? 0 : takesClients(node, guest) ? bridgesTo(node, guest.habits) : Double.NaN;
    Berth best = null;
    for (URI url : peer == null ? Collections.<URI>emptyList() : peer.urls) {
      boolean same = Peer.transportOf(url).equals(guest.transport);
      // Clients of the same link show what a connector gives. Without any, only its own kind is
      // known to work, and is taken to give what it has given at best.
      double own = Double.isNaN(guest.health.best()) ? 0 : guest.health.best();
      double millis =
          bridges
              + node.doors.getOrDefault(
                  Node.door(guest.link, Peer.transportOf(url)), same ? own : Double.NaN);
      if (!(stays && same)
          && !guest.habits.shuns.contains(Peer.transportOf(url))
          && millis < (best == null ? Double.POSITIVE_INFINITY : best.roundTripMillis)) {
        best = new Berth(node, url, millis);
      }
    }
    return best;
  }

  boolean isStandby(Node node) {
    Peer peer = fleet.brokers.get(node.name);
    return peer != null && peer.standby;
  }

  /** Counts a client that is planned to go there. */
  void take(Berth berth) {
    taken.merge(berth.node.name, 1, Integer::sum);
  }

  int takenAt(Node node) {
    return taken.getOrDefault(node.name, 0);
  }

  private boolean takesClients(Node node, Guest guest) {
    return !(node.battery < fleet.thresholds.lowBattery + SPARE_CHARGE)
        && !(node.load > fleet.thresholds.overload)
        && (!guest.habits.consumes || node.room > takenAt(node));
  }

  /** NaN unless the client would still hear, and be heard by, every broker that it is now. */
  private double bridgesTo(Node node, Habits habits) {
    double millis = 0;
    if (habits.consumes || !habits.produces) {
      millis = keeps(node, true);
    }
    if (habits.produces || !habits.consumes) {
      millis = Math.max(millis, keeps(node, false));
    }
    if (habits.leavesBacklog) {
      for (Map.Entry<String, Way> feeder : waysOf(home, true, 0).entrySet()) {
        if (!feeder.getKey().equals(node.name)
            && !waysOf(home, false, feeder.getValue().hops).containsKey(node.name)) {
          return Double.NaN;
        }
      }
    }
    return millis;
  }

  private double keeps(Node node, boolean inward) {
    Map<String, Way> there = waysOf(node, inward, 0);
    Way toHome = there.get(home.name);
    return toHome != null
            && waysOf(home, inward, 0).keySet().stream()
                .allMatch(other -> other.equals(node.name) || there.containsKey(other))
        ? toHome.roundTripMillis
        : Double.NaN;
  }

  private Map<String, Way> waysOf(Node node, boolean inward, int crossed) {
    return ways.computeIfAbsent(
        Arrays.asList(node.name, inward, crossed),
        unused -> graph.ways(node.name, inward, crossed, edge -> true));
  }
}
