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
import sluice.controller.analysis.DelayCause;
import sluice.controller.link.LinkMonitor;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.BrokerNode;
import sluice.controller.plan.Topology;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.host.Printable;

/**
 * Watches all connections and bridges of one broker, and raises their alarms. One thread makes all
 * calls.
 */
final class ConnectionAlarms {
  private static final int MOST_ROUND_TRIP_ENTRIES = 50;

  final Map<ManagedClient, MonitoredConnection> clients = new LinkedHashMap<>();
  final Map<ManagedBridge, BridgeMonitor> bridges = new LinkedHashMap<>();
  private final ManagedBroker broker;
  private final String node;
  private final Consumer<Adjustment> listener;

  ConnectionAlarms(ManagedBroker broker, String node, Consumer<Adjustment> listener) {
    this.broker = broker;
    this.node = node;
    this.listener = listener;
  }

  /** Ends a period, and returns this broker's state for the rest of the fleet. */
  BrokerNode read(
      PolicySnapshot file,
      FleetSettings fleet,
      Topology graph,
      BrokerLoadSample loadSample,
      int freeSlots) {
    forget(clients, broker.clients(), this::endAlarm)
        .forEach(
            connection ->
                clients.put(
                    connection,
                    new MonitoredConnection(
                        MonitoredConnection.Role.CLIENT, connection.client().key)));
    forget(
            bridges,
            broker.bridges(),
            gone -> {
              gone.close();
              endAlarm(gone.monitoredConnection());
            })
        .forEach(connection -> bridges.put(connection, new BridgeMonitor(connection)));
    clients.forEach(
        (connection, monitored) -> {
          monitored.match(file, fleet, node, connection.client());
          monitored.read(connection, loadSample, null);
        });
    bridges.values().forEach(bridge -> bridge.read(file, fleet, node, graph, loadSample));
    all()
        .filter(monitored -> monitored.role != MonitoredConnection.Role.SPARE)
        .forEach(this::announce);
    return new BrokerNode(
        node,
        broker.id(),
        loadSample.load,
        loadSample.battery,
        clients.size(),
        freeSlots,
        bridges.values().stream()
            .map(bridge -> bridge.edge(node))
            .filter(Objects::nonNull)
            .collect(Collectors.toList()),
        clientRoundTrips());
  }

  Stream<MonitoredConnection> all() {
    return Stream.concat(
        bridges.values().stream().flatMap(BridgeMonitor::all), clients.values().stream());
  }

  void close() {
    bridges.values().forEach(BridgeMonitor::close);
  }

  /** Removes those that are gone, and returns the new ones. */
  private static <L, W> List<L> forget(Map<L, W> known, List<L> present, Consumer<W> onGone) {
    Set<L> kept = new HashSet<>(present);
    known.entrySet().stream()
        .filter(entry -> !kept.contains(entry.getKey()))
        .forEach(entry -> onGone.accept(entry.getValue()));
    known.keySet().retainAll(kept);
    return present.stream()
        .filter(connection -> !known.containsKey(connection))
        .collect(Collectors.toList());
  }

  private Map<String, Double> clientRoundTrips() {
    Map<String, List<Double>> trips = new TreeMap<>();
    clients.forEach(
        (connection, monitored) -> {
          if (Double.isFinite(monitored.health.expectedRoundTrip())) {
            trips
                .computeIfAbsent(
                    BrokerNode.roundTripKey(monitored.link, connection.transport()),
                    unused -> new ArrayList<>())
                .add(monitored.health.expectedRoundTrip());
          }
        });
    Map<String, Double> medians = new HashMap<>();
    trips.entrySet().stream()
        .limit(MOST_ROUND_TRIP_ENTRIES)
        .forEach(
            group -> {
              Collections.sort(group.getValue());
              medians.put(group.getKey(), group.getValue().get((group.getValue().size() - 1) / 2));
            });
    return medians;
  }

  private void announce(MonitoredConnection monitored) {
    LinkMonitor health = monitored.health;
    if (health.alarm().isEmpty()) {
      endAlarm(monitored);
    } else if (!monitored.alarmed) {
      monitored.alarmed = true;
      DelayCause cause = health.cause();
      listener.accept(
          alarm(monitored, 1, health.alarm() + (cause == null ? "" : "; the cause is " + cause.key))
              .from("round-trip-ms", health.roundTrip())
              .from("forecast-ms", health.forecast())
              .from("threshold-ms", health.threshold())
              .from("limit-ms", health.limit())
              .from("correlation", health.correlation()));
    }
  }

  private void endAlarm(MonitoredConnection monitored) {
    if (monitored.alarmed) {
      monitored.alarmed = false;
      listener.accept(alarm(monitored, 0, "the alarm has ended"));
    }
  }

  private static Adjustment alarm(MonitoredConnection monitored, int value, String words) {
    return new Adjustment(
        Adjustment.Type.ALARM,
        monitored.name,
        value,
        monitored.role.key + " " + Printable.quoted(monitored.name) + ": " + words);
  }
}
