package sluice.controller.fleet;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.controller.analysis.Cause;
import sluice.controller.link.Monitor;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.Node;
import sluice.controller.plan.Topology;
import sluice.controller.site.BridgeLine;
import sluice.controller.site.ClientLine;
import sluice.controller.site.Site;
import sluice.policy.model.Fleet;
import sluice.policy.model.Snapshot;
import sluice.policy.text.Printable;

/**
 * Watches all connections and bridges of one broker, and raises their alarms. One thread makes all
 * calls.
 */
final class Lookout {
  private static final int MOST_DOORS = 50;

  final Map<ClientLine, Watched> clients = new LinkedHashMap<>();
  final Map<BridgeLine, BridgeWatch> bridges = new LinkedHashMap<>();
  private final Site site;
  private final String node;
  private final Consumer<Adjustment> tell;

  Lookout(Site site, String node, Consumer<Adjustment> tell) {
    this.site = site;
    this.node = node;
    this.tell = tell;
  }

  /** Ends a period, and returns the broker as the fleet should know it. */
  Node read(Snapshot file, Fleet fleet, Topology graph, Weather weather, int room) {
    forget(clients, site.clients(), this::endAlarm)
        .forEach(line -> clients.put(line, new Watched(Watched.Role.CLIENT, line.client().key)));
    forget(
            bridges,
            site.bridges(),
            gone -> {
              gone.close();
              endAlarm(gone.watched());
            })
        .forEach(line -> bridges.put(line, new BridgeWatch(line)));
    clients.forEach(
        (line, watched) -> {
          watched.match(file, fleet, node, line.client());
          watched.read(line, weather, null);
        });
    bridges.values().forEach(bridge -> bridge.read(file, fleet, node, graph, weather));
    all().filter(watched -> watched.role != Watched.Role.SPARE).forEach(this::announce);
    return new Node(
        node,
        site.id(),
        weather.load,
        weather.battery,
        clients.size(),
        room,
        bridges.values().stream()
            .map(bridge -> bridge.edge(node))
            .filter(Objects::nonNull)
            .collect(Collectors.toList()),
        doors());
  }

  Stream<Watched> all() {
    return Stream.concat(
        bridges.values().stream().flatMap(BridgeWatch::all), clients.values().stream());
  }

  void close() {
    bridges.values().forEach(BridgeWatch::close);
  }

  /** Removes those that are gone, and returns the new ones. */
  private static <L, W> List<L> forget(Map<L, W> known, List<L> present, Consumer<W> onGone) {
    Set<L> kept = new HashSet<>(present);
    known.entrySet().stream()
        .filter(entry -> !kept.contains(entry.getKey()))
        .forEach(entry -> onGone.accept(entry.getValue()));
    known.keySet().retainAll(kept);
    return present.stream().filter(line -> !known.containsKey(line)).collect(Collectors.toList());
  }

  private Map<String, Double> doors() {
    Map<String, List<Double>> trips = new TreeMap<>();
    clients.forEach(
        (line, watched) -> {
          if (Double.isFinite(watched.health.outlook())) {
            trips
                .computeIfAbsent(
                    Node.door(watched.link, line.transport()), unused -> new ArrayList<>())
                .add(watched.health.outlook());
          }
        });
    Map<String, Double> medians = new HashMap<>();
    trips.entrySet().stream()
        .limit(MOST_DOORS)
        .forEach(
            door -> {
              Collections.sort(door.getValue());
              medians.put(door.getKey(), door.getValue().get((door.getValue().size() - 1) / 2));
            });
    return medians;
  }

  private void announce(Watched watched) {
    Monitor health = watched.health;
    if (health.alarm().isEmpty()) {
      endAlarm(watched);
    } else if (!watched.alarmed) {
      watched.alarmed = true;
      Cause cause = health.cause();
      tell.accept(
          alarm(watched, 1, health.alarm() + (cause == null ? "" : "; the cause is " + cause.key))
              .from("round-trip-ms", health.roundTrip())
              .from("forecast-ms", health.forecast())
              .from("threshold-ms", health.threshold())
              .from("limit-ms", health.limit())
              .from("correlation", health.correlation()));
    }
  }

  private void endAlarm(Watched watched) {
    if (watched.alarmed) {
      watched.alarmed = false;
      tell.accept(alarm(watched, 0, "the alarm has ended"));
    }
  }

  private static Adjustment alarm(Watched watched, int value, String words) {
    return new Adjustment(
        Adjustment.Type.ALARM,
        watched.name,
        value,
        watched.role.key + " " + Printable.quoted(watched.name) + ": " + words);
  }
}
