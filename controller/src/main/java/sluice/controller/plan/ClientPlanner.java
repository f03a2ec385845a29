package sluice.controller.plan;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.controller.plan.Berths.Berth;
import sluice.policy.model.Fleet;
import sluice.policy.model.Remedy;

/** Plans where one broker's clients should go. It is used for one period. */
public final class ClientPlanner {
  /** A plan is worth its disturbance if it leaves at most this much of a delay. */
  static final double WORTHWHILE = 0.7;

  private static final double WORTHWHILE_LOAD = 0.9;

  /** Loads that differ by less are the same. */
  private static final double SAME = 0.02;

  private final Topology graph;
  private final Node home;
  private final Berths berths;

  public ClientPlanner(Fleet fleet, Topology graph, Node home) {
    this.graph = graph;
    this.home = home;
    this.berths = new Berths(fleet, graph, home);
  }

  /** For a client under alarm: another connector here, or another broker. Null if neither helps. */
  public @Nullable Plan relieve(Guest guest) {
    double before = guest.health.outlook();
    Berth best =
        Stream.concat(
                Stream.of(home).map(node -> berths.at(node, guest)).filter(Objects::nonNull),
                berths.elsewhere(guest).filter(berth -> !berths.isStandby(berth.node)))
            .filter(
                berth ->
                    berth.roundTripMillis < Math.min(WORTHWHILE * before, guest.health.limit()))
            .min(openFirst(guest).thenComparingDouble(berth -> berth.roundTripMillis))
            .orElse(null);
    return best == null
        ? null
        : plan(
            best.node.name.equals(home.name) ? Remedy.TRANSPORT : Remedy.MOVE,
            guest,
            best,
            Plan.Measure.ROUND_TRIP_MS,
            before,
            best.roundTripMillis);
  }

  /** Spreads all that have a place over the other brokers. */
  public List<Plan> drain(List<Guest> guests) {
    List<Plan> plans = new ArrayList<>();
    for (Guest guest : guests) {
      berths
          .elsewhere(guest)
          .min(
              openFirst(guest)
                  .thenComparing(berth -> berth.roundTripMillis > guest.health.limit())
                  .thenComparingInt(berth -> berth.node.clients + berths.takenAt(berth.node))
                  .thenComparingDouble(berth -> berth.roundTripMillis))
          .ifPresent(
              berth ->
                  plans.add(
                      plan(
                          Remedy.DRAIN,
                          guest,
                          berth,
                          Plan.Measure.BATTERY,
                          home.battery,
                          Double.isNaN(berth.node.battery) ? 1 : berth.node.battery)));
    }
    return plans;
  }

  /** Takes how many have been sent to each broker since it last told its room. */
  public @Nullable Plan redirect(Guest guest, Map<String, Integer> onTheirWay) {
    ToIntFunction<Berth> room =
        berth -> berth.node.room - onTheirWay.getOrDefault(berth.node.name, 0);
    return berths
        .elsewhere(guest)
        .filter(berth -> room.applyAsInt(berth) > 0 && berth.roundTripMillis < guest.health.limit())
        .min(openFirst(guest).thenComparingInt(berth -> -room.applyAsInt(berth)))
        .map(
            berth ->
                plan(Remedy.REDIRECT, guest, berth, Plan.Measure.ROOM, 0, room.applyAsInt(berth)))
        .orElse(null);
  }

  /**
   * Shares the load with one other broker, a standby if possible. Load is taken to follow bytes,
   * and the two to be equally strong.
   *
   * @param allBytesPerSecond those of clients and bridges together
   */
  public List<Plan> split(List<Guest> guests, double allBytesPerSecond) {
    List<Node> helpers =
        graph.nodes().stream()
            .filter(node -> !node.name.equals(home.name))
            .sorted(
                Comparator.<Node, Boolean>comparing(node -> !berths.isStandby(node))
                    .thenComparingDouble(ClientPlanner::loadOf))
            .collect(Collectors.toList());
    List<List<Guest>> parties = Parties.of(guests);
    double loadPerByte = home.load / Math.max(1, allBytesPerSecond);
    // What can be done comes before what can only be recommended.
    for (boolean onlyOpen : new boolean[] {true, false}) {
      for (Node helper : helpers) {
        List<Plan> plans = split(parties, helper, loadPerByte, onlyOpen);
        if (!plans.isEmpty()) {
          return plans;
        }
      }
    }
    return Collections.emptyList();
  }

  private List<Plan> split(
      List<List<Guest>> parties, Node helper, double loadPerByte, boolean onlyOpen) {
    List<Guest> leaving = new ArrayList<>();
    double moved = 0;
    double forwarded = 0;
    double peak = home.load;
    for (List<Guest> party : parties) {
      double load = loadPerByte * Parties.bytesPerSecond(party);
      // What a topic's subscribers take still leaves this broker once, over the bridge.
      double copy = Math.max(forwarded, party.get(0).habits.queues.isEmpty() ? load : 0);
      double next = Math.max(home.load - moved - load + copy, loadOf(helper) + moved + load);
      // The first subscriber only pays for that copy.
      if (load > 0
          && next < peak * (leaving.isEmpty() ? 1 + SAME : 1 - SAME)
          && leaving.size() + party.size() <= helper.room
          && party.stream().allMatch(guest -> canGo(guest, helper, onlyOpen))) {
        leaving.addAll(party);
        moved += load;
        forwarded = copy;
        peak = next;
      }
    }
    if (peak > WORTHWHILE_LOAD * home.load) {
      return Collections.emptyList();
    }
    String obstacle =
        leaving.stream()
            .map(guest -> guest.obstacle.apply(helper))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    double after = peak;
    return leaving.stream()
        .map(
            guest ->
                new Plan(
                    Remedy.SPLIT,
                    guest.name,
                    helper.name,
                    requireNonNull(berths.at(helper, guest)).url,
                    Plan.Measure.LOAD,
                    home.load,
                    after,
                    obstacle == null ? null : "not all of them can go: " + obstacle))
        .collect(Collectors.toList());
  }

  private boolean canGo(Guest guest, Node helper, boolean onlyOpen) {
    Berth berth = berths.at(helper, guest);
    return berth != null
        && berth.roundTripMillis < guest.health.limit()
        && (!onlyOpen || guest.obstacle.apply(helper) == null);
  }

  private Plan plan(
      Remedy remedy, Guest guest, Berth berth, Plan.Measure measure, double before, double after) {
    berths.take(berth);
    return new Plan(
        remedy,
        guest.name,
        berth.node.name,
        berth.url,
        measure,
        before,
        after,
        guest.obstacle.apply(berth.node));
  }

  private static Comparator<Berth> openFirst(Guest guest) {
    return Comparator.comparing(berth -> guest.obstacle.apply(berth.node) != null);
  }

  private static double loadOf(Node node) {
    return Double.isNaN(node.load) ? 0 : node.load;
  }
}
