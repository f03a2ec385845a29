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
import sluice.controller.plan.ClientPlacements.Placement;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetSettings;

/**
 * Plans moves of one broker's clients to other connectors or brokers. An instance is used for one
 * period.
 */
public final class ClientPlanner {
  /** A plan is worth its disturbance only if it cuts the delay to this fraction or less. */
  static final double WORTHWHILE = 0.7;

  private static final double WORTHWHILE_LOAD = 0.9;

  /** Loads that differ by less are the same. */
  private static final double SAME = 0.02;

  private final Topology graph;
  private final BrokerNode home;
  private final ClientPlacements placements;

  public ClientPlanner(FleetSettings fleet, Topology graph, BrokerNode home) {
    this.graph = graph;
    this.home = home;
    this.placements = new ClientPlacements(fleet, graph, home);
  }

  /**
   * Plans another connector here, or another broker, for a client in alarm. Null if neither helps.
   */
  public @Nullable Plan relieve(MovableClient client) {
    double before = client.health.expectedRoundTrip();
    Placement best =
        Stream.concat(
                Stream.of(home).map(node -> placements.at(node, client)).filter(Objects::nonNull),
                placements
                    .elsewhere(client)
                    .filter(placement -> !placements.isStandby(placement.node)))
            .filter(
                placement ->
                    placement.roundTripMillis
                        < Math.min(WORTHWHILE * before, client.health.limit()))
            .min(openFirst(client).thenComparingDouble(placement -> placement.roundTripMillis))
            .orElse(null);
    return best == null
        ? null
        : plan(
            best.node.name.equals(home.name) ? FleetAction.TRANSPORT : FleetAction.MOVE,
            client,
            best,
            Plan.Measure.ROUND_TRIP_MS,
            before,
            best.roundTripMillis);
  }

  /**
   * Plans to empty this broker, by spreading all clients that have somewhere to go over the others.
   */
  public List<Plan> drain(List<MovableClient> clients) {
    List<Plan> plans = new ArrayList<>();
    for (MovableClient client : clients) {
      placements
          .elsewhere(client)
          .min(
              openFirst(client)
                  .thenComparing(placement -> placement.roundTripMillis > client.health.limit())
                  .thenComparingInt(
                      placement -> placement.node.clients + placements.takenAt(placement.node))
                  .thenComparingDouble(placement -> placement.roundTripMillis))
          .ifPresent(
              placement ->
                  plans.add(
                      plan(
                          FleetAction.DRAIN,
                          client,
                          placement,
                          Plan.Measure.BATTERY,
                          home.battery,
                          Double.isNaN(placement.node.battery) ? 1 : placement.node.battery)));
    }
    return plans;
  }

  /**
   * Plans a broker for a subscriber that a cap refuses, or returns null. {@code onTheirWay} counts
   * the subscribers sent to each broker since it last reported its free slots.
   */
  public @Nullable Plan redirect(MovableClient client, Map<String, Integer> onTheirWay) {
    ToIntFunction<Placement> freeSlots =
        placement -> placement.node.freeSlots - onTheirWay.getOrDefault(placement.node.name, 0);
    return placements
        .elsewhere(client)
        .filter(
            placement ->
                freeSlots.applyAsInt(placement) > 0
                    && placement.roundTripMillis < client.health.limit())
        .min(openFirst(client).thenComparingInt(placement -> -freeSlots.applyAsInt(placement)))
        .map(
            placement ->
                plan(
                    FleetAction.REDIRECT,
                    client,
                    placement,
                    Plan.Measure.ROOM,
                    0,
                    freeSlots.applyAsInt(placement)))
        .orElse(null);
  }

  /**
   * Shares the load with one other broker, a standby if possible. Load is taken to follow bytes,
   * and the two brokers to be equally powerful.
   *
   * @param allBytesPerSecond the traffic of all clients and bridges together
   */
  public List<Plan> split(List<MovableClient> clients, double allBytesPerSecond) {
    List<BrokerNode> helpers =
        graph.nodes().stream()
            .filter(node -> !node.name.equals(home.name))
            .sorted(
                Comparator.<BrokerNode, Boolean>comparing(node -> !placements.isStandby(node))
                    .thenComparingDouble(ClientPlanner::loadOf))
            .collect(Collectors.toList());
    List<List<MovableClient>> groups = ClientGroups.of(clients);
    double loadPerByte = home.load / Math.max(1, allBytesPerSecond);
    // What can be done comes before what can only be recommended.
    for (boolean onlyOpen : new boolean[] {true, false}) {
      for (BrokerNode helper : helpers) {
        List<Plan> plans = split(groups, helper, loadPerByte, onlyOpen);
        if (!plans.isEmpty()) {
          return plans;
        }
      }
    }
    return Collections.emptyList();
  }

  private List<Plan> split(
      List<List<MovableClient>> groups, BrokerNode helper, double loadPerByte, boolean onlyOpen) {
    List<MovableClient> leaving = new ArrayList<>();
    double moved = 0;
    double forwarded = 0;
    double peak = home.load;
    for (List<MovableClient> group : groups) {
      double load = loadPerByte * ClientGroups.bytesPerSecond(group);
      // What a topic's subscribers take still leaves this broker once, over the bridge.
      double copy = Math.max(forwarded, group.get(0).traits.queues.isEmpty() ? load : 0);
      double next = Math.max(home.load - moved - load + copy, loadOf(helper) + moved + load);
      // The first subscriber only pays for that copy.
      if (load > 0
          && next < peak * (leaving.isEmpty() ? 1 + SAME : 1 - SAME)
          && leaving.size() + group.size() <= helper.freeSlots
          && group.stream().allMatch(client -> canGo(client, helper, onlyOpen))) {
        leaving.addAll(group);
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
            .map(client -> client.obstacle.apply(helper))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
    double after = peak;
    return leaving.stream()
        .map(
            client ->
                new Plan(
                    FleetAction.SPLIT,
                    client.name,
                    helper.name,
                    requireNonNull(placements.at(helper, client)).url,
                    Plan.Measure.LOAD,
                    home.load,
                    after,
                    obstacle == null ? null : "not all of them can go: " + obstacle))
        .collect(Collectors.toList());
  }

  private boolean canGo(MovableClient client, BrokerNode helper, boolean onlyOpen) {
    Placement placement = placements.at(helper, client);
    return placement != null
        && placement.roundTripMillis < client.health.limit()
        && (!onlyOpen || client.obstacle.apply(helper) == null);
  }

  private Plan plan(
      FleetAction action,
      MovableClient client,
      Placement placement,
      Plan.Measure measure,
      double before,
      double after) {
    placements.take(placement);
    return new Plan(
        action,
        client.name,
        placement.node.name,
        placement.url,
        measure,
        before,
        after,
        client.obstacle.apply(placement.node));
  }

  private static Comparator<Placement> openFirst(MovableClient client) {
    return Comparator.comparing(placement -> client.obstacle.apply(placement.node) != null);
  }

  private static double loadOf(BrokerNode node) {
    return Double.isNaN(node.load) ? 0 : node.load;
  }
}
