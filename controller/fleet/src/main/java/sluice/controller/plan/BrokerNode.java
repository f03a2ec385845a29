package sluice.controller.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;

/**
 * The state that a broker last reported to its fleet: its load, battery charge, clients and
 * bridges. Immutable.
 */
public final class BrokerNode {
  public static final String STATE_KIND = "broker";

  public final String name;

  /** The provider's id for it. */
  public final String id;

  /** The load and the battery charge are fractions, or NaN if unknown. */
  public final double load;

  public final double battery;
  public final int clients;

  /** How many more subscribers its caps admit. */
  public final int freeSlots;

  public final List<BridgeEdge> edges;

  /**
   * The median round trip of its clients for each link and transport, keyed by {@link
   * #roundTripKey}.
   */
  final Map<String, Double> clientRoundTrips;

  public BrokerNode(
      String name,
      String id,
      double load,
      double battery,
      int clients,
      int freeSlots,
      List<BridgeEdge> edges,
      Map<String, Double> clientRoundTrips) {
    this.name = name;
    this.id = id;
    this.load = load;
    this.battery = battery;
    this.clients = clients;
    this.freeSlots = freeSlots;
    this.edges = edges;
    this.clientRoundTrips = clientRoundTrips;
  }

  /** The key for the clients of one link that use one transport. */
  public static String roundTripKey(String link, String transport) {
    return transport + " " + link;
  }

  /** Reads a broker's state message. Throws IllegalArgumentException if it is malformed. */
  public static BrokerNode of(ControlMessage message) {
    List<BridgeEdge> edges = new ArrayList<>();
    Map<String, Double> clientRoundTrips = new HashMap<>();
    for (ControlRecord record : message.records) {
      if (record.kind.equals("bridge")) {
        edges.add(
            new BridgeEdge(
                message.from,
                record.text("to"),
                record.number("ms"),
                (int) record.number("reach"),
                record.is("proven"),
                record.is("duplex")));
      } else if (record.kind.equals("door")) {
        clientRoundTrips.put(record.text("name"), record.number("ms"));
      }
    }
    ControlRecord self = message.subject();
    return new BrokerNode(
        message.from,
        self.text("id"),
        self.numberOr(Double.NaN, "load"),
        self.numberOr(Double.NaN, "battery"),
        (int) self.number("clients"),
        (int) self.number("room"),
        edges,
        clientRoundTrips);
  }

  /** How many bridges and client round-trip entries it has. */
  public int size() {
    return edges.size() + clientRoundTrips.size();
  }

  public List<ControlRecord> controlRecords() {
    List<ControlRecord> records = new ArrayList<>();
    records.add(
        new ControlRecord(STATE_KIND)
            .put("id", id)
            .put("load", load)
            .put("battery", battery)
            .put("clients", clients)
            .put("room", freeSlots));
    edges.forEach(
        edge ->
            records.add(
                new ControlRecord("bridge")
                    .put("to", edge.to)
                    .put("ms", edge.roundTripMillis)
                    .put("reach", edge.reach)
                    .put("proven", edge.proven)
                    .put("duplex", edge.duplex)));
    clientRoundTrips.forEach(
        (key, millis) -> records.add(new ControlRecord("door").put("name", key).put("ms", millis)));
    return records;
  }
}
