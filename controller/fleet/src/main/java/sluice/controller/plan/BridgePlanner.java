package sluice.controller.plan;

import java.net.URI;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.controller.link.LinkMonitor;
import sluice.policy.model.FleetAction;

/** Plans a better connector or route for one bridge. An instance is used for one period. */
public final class BridgePlanner {
  /**
   * A connector later in the file wins only if its round trip is under this fraction of an earlier
   * one's.
   */
  private static final double PREFERENCE = 0.8;

  private final Topology graph;
  private final String home;
  private final String name;
  private final String peer;

  /** Takes the broker that the bridge starts at, its name, and the broker that it leads to. */
  public BridgePlanner(Topology graph, String home, String name, String peer) {
    this.graph = graph;
    this.home = home;
    this.name = name;
    this.peer = peer;
  }

  /**
   * The plans that would end the bridge's alarm, the best first.
   *
   * @param spares the peer's other connectors, in the file's order
   * @param obstacle why an action cannot be applied to the bridge, or null
   */
  public List<Plan> relieve(
      LinkMonitor health,
      Map<URI, LinkMonitor> spares,
      int reach,
      Function<FleetAction, @Nullable String> obstacle) {
    double before = health.expectedRoundTrip();
    double bar = Math.min(health.limit(), ClientPlanner.WORTHWHILE * before);
    List<Plan> plans = new ArrayList<>();
    double spareBar = bar;
    for (Map.Entry<URI, LinkMonitor> spare : spares.entrySet()) {
      double millis = spare.getValue().roundTrip();
      if (spare.getValue().isProven() && millis < spareBar) {
        plans.clear();
        plans.add(
            new Plan(
                FleetAction.TRANSPORT,
                name,
                peer,
                spare.getKey(),
                Plan.Measure.ROUND_TRIP_MS,
                before,
                millis,
                obstacle.apply(FleetAction.TRANSPORT)));
        spareBar = PREFERENCE * millis;
      }
    }
    BridgePath detour = detour(true);
    if (detour != null && detour.roundTripMillis < bar && reach > 0 && cutsNobodyOff()) {
      plans.add(
          new Plan(
              FleetAction.REROUTE,
              name,
              detour.via,
              null,
              Plan.Measure.ROUND_TRIP_MS,
              before,
              detour.roundTripMillis,
              obstacle.apply(FleetAction.REROUTE)));
    }
    plans.sort(Comparator.comparingDouble(plan -> plan.after));
    return plans;
  }

  /**
   * Plans the restart of a bridge that was stopped for a detour, or returns null while the detour
   * is better. Without a detour the bridge is restarted whatever its health, since its broker was
   * set up to have it.
   */
  public @Nullable Plan restore(LinkMonitor direct) {
    BridgePath detour = detour(false);
    double before = detour == null ? Double.POSITIVE_INFINITY : detour.roundTripMillis;
    boolean recovered =
        direct.isProven()
            && direct.roundTrip()
                < Math.max(
                    before, ClientPlanner.WORTHWHILE * ClientPlanner.WORTHWHILE * direct.limit());
    return detour == null
            || recovered
            || direct.expectedRoundTrip() < ClientPlanner.WORTHWHILE * before
        ? new Plan(
            FleetAction.REROUTE,
            name,
            peer,
            null,
            Plan.Measure.ROUND_TRIP_MS,
            before,
            direct.roundTrip(),
            null)
        : null;
  }

  private @Nullable BridgePath detour(boolean onlyProven) {
    return graph
        .bridgePaths(home, false, 0, edge -> isOther(edge) && (edge.proven || !onlyProven))
        .get(peer);
  }

  /**
   * Whether all brokers still reach the same ones without this bridge. Other brokers may reach the
   * peer, and those beyond it, over this bridge too.
   */
  private boolean cutsNobodyOff() {
    return Stream.concat(
            Stream.of(home), graph.bridgePaths(home, true, 0, edge -> true).keySet().stream())
        .allMatch(
            start ->
                graph
                    .bridgePaths(start, false, 0, this::isOther)
                    .keySet()
                    .containsAll(graph.bridgePaths(start, false, 0, edge -> true).keySet()));
  }

  private boolean isOther(BridgeEdge edge) {
    return !(edge.from.equals(home) && edge.to.equals(peer));
  }
}
