package sluice.controller.plan;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sluice.controller.control.Fact;
import sluice.controller.control.Note;

/** A broker, as it last described itself. Immutable. */
public final class Node {
  public static final String BEACON = "broker";

  public final String name;

  /** The provider's id for it. */
  public final String id;

  /** As shares; NaN if unknown. */
  public final double load;

  public final double battery;
  public final int clients;

  /** The subscribers that its caps still admit. */
  public final int room;

  public final List<Edge> edges;

  /** The median round trip of its clients, by {@link #door}. */
  final Map<String, Double> doors;

  public Node(
      String name,
      String id,
      double load,
      double battery,
      int clients,
      int room,
      List<Edge> edges,
      Map<String, Double> doors) {
    this.name = name;
    this.id = id;
    this.load = load;
    this.battery = battery;
    this.clients = clients;
    this.room = room;
    this.edges = edges;
    this.doors = doors;
  }

  /** Stands for the clients of one link that use one transport. */
  public static String door(String link, String transport) {
    return transport + " " + link;
  }

  /** Throws IllegalArgumentException if the note is malformed. */
  public static Node of(Note note) {
    List<Edge> edges = new ArrayList<>();
    Map<String, Double> doors = new HashMap<>();
    for (Fact fact : note.facts) {
      if (fact.kind.equals("bridge")) {
        edges.add(
            new Edge(
                note.from,
                fact.text("to"),
                fact.number("ms"),
                (int) fact.number("reach"),
                fact.is("proven"),
                fact.is("duplex")));
      } else if (fact.kind.equals("door")) {
        doors.put(fact.text("name"), fact.number("ms"));
      }
    }
    Fact self = note.subject();
    return new Node(
        note.from,
        self.text("id"),
        self.numberOr(Double.NaN, "load"),
        self.numberOr(Double.NaN, "battery"),
        (int) self.number("clients"),
        (int) self.number("room"),
        edges,
        doors);
  }

  /** How many bridges and doors it tells of. */
  public int size() {
    return edges.size() + doors.size();
  }

  public List<Fact> facts() {
    List<Fact> facts = new ArrayList<>();
    facts.add(
        new Fact(BEACON)
            .put("id", id)
            .put("load", load)
            .put("battery", battery)
            .put("clients", clients)
            .put("room", room));
    edges.forEach(
        edge ->
            facts.add(
                new Fact("bridge")
                    .put("to", edge.to)
                    .put("ms", edge.roundTripMillis)
                    .put("reach", edge.reach)
                    .put("proven", edge.proven)
                    .put("duplex", edge.duplex)));
    doors.forEach(
        (door, millis) -> facts.add(new Fact("door").put("name", door).put("ms", millis)));
    return facts;
  }
}
