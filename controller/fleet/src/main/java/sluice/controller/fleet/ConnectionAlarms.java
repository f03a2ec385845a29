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
import sluice.controller.broker.ManagedBridge;
import sluice.controller.broker.ManagedBroker;
import sluice.controller.broker.ManagedClient;
import sluice.controller.link.LinkMonitor;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.BrokerNode;
import sluice.controller.plan.Topology;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.text.Printable;

/**
 * Watches all connections and bridges of one broker, and raises their alarms. One thread makes all
 * calls.
 */
final class ConnectionAlarms {
  private static final int MOST_DOORS = 50;

  final Map<ManagedClient, MonitoredConnection> clients = new LinkedHashMap<>();
  final Map<ManagedBridge, BridgeMonitor> bridges = new LinkedHashMap<>();
  private final ManagedBroker broker;
  private final String node;
  private final Consumer<Adjustment> tell;

  ConnectionAlarms(ManagedBroker broker, String node, Consumer<Adjustment> tell) {
    this.broker = broker;
    this.node = node;
    this.tell = tell;
  }

  /** Ends a period, and returns this broker's state for the rest of the fleet. */
  BrokerNode read(
      PolicySnapshot file,
      FleetSettings fleet,
      Topology graph,
      BrokerLoadSample loadSample,
      int room) {
    forget(clients, broker.clients(), this::endAlarm)
        .forEach(
            line ->
                clients.put(
                    line,
                    new MonitoredConnection(MonitoredConnection.Role.CLIENT, line.client().key)));
    forget(
            bridges,
            broker.bridges(),
            gone -> {
              gone.close();
              endAlarm(gone.monitoredConnection());
            })
        .forEach(line -> bridges.put(line, new BridgeMonitor(line)));
    clients.forEach(
        (line, monitored) -> {
          monitored.match(file, fleet, node, line.client());
          monitored.read(line, loadSample, null);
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
        room,
        bridges.values().stream()
            .map(bridge -> bridge.edge(node))
            .filter(Objects::nonNull)
            .collect(Collectors.toList()),
        doors());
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
    return present.stream().filter(line -> !known.containsKey(line)).collect(Collectors.toList());
  }

  private Map<String, Double> doors() {
    Map<String, List<Double>> trips = new TreeMap<>();
    clients.forEach(
        (line, monitored) -> {
          if (Double.isFinite(monitored.health.outlook())) {
            trips
                .computeIfAbsent(
                    BrokerNode.door(monitored.link, line.transport()), unused -> new ArrayList<>())
                .add(monitored.health.outlook());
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

  private void announce(MonitoredConnection monitored) {
    LinkMonitor health = monitored.health;
    if (health.alarm().isEmpty()) {
      endAlarm(monitored);
    } else if (!monitored.alarmed) {
      monitored.alarmed = true;
      DelayCause cause = health.cause();
      tell.accept(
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
      tell.accept(alarm(monitored, 0, "the alarm has ended"));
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
