package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.controller.control.Doorman;
import sluice.controller.control.Note;
import sluice.controller.control.Post;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.ClientPlanner;
import sluice.controller.plan.Guest;
import sluice.controller.plan.Node;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.controller.sensor.Sensor;
import sluice.controller.site.BridgeLine;
import sluice.controller.site.ClientLine;
import sluice.controller.site.Site;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Fleet;
import sluice.policy.model.Snapshot;

/**
 * A broker's part in the fleet: it watches, tells the others, and plans for its own clients and
 * bridges. No broker plans for another, so they need not agree. One thread makes all calls but
 * {@link #redirect}.
 */
public final class Station {
  /** The bridges and doors of all brokers together. Each broker's note alone has room for 3,000. */
  private static final int MOST_HEARD = 60_000;

  private final Site site;
  private final Post post;
  private final Vitals vitals;
  private final Lookout lookout;
  private final Hands hands;
  private final Map<String, Node> heard = new HashMap<>();
  private final Map<String, Long> heardNanos = new HashMap<>();

  /**
   * The subscribers sent to each broker, in this period and the last: its room may not show them
   * yet.
   */
  private final Map<String, Integer> redirected = new HashMap<>();

  private final Map<String, Integer> redirectedLately = new HashMap<>();
  private volatile Topology graph = new Topology(Collections.emptyList());

  Station(
      Site site,
      Enforcer enforcer,
      Post post,
      Sensor cpu,
      Executor threads,
      Consumer<Adjustment> tell) {
    this.site = site;
    this.post = post;
    vitals = new Vitals(enforcer, post.node, cpu, tell);
    lookout = new Lookout(site, post.node, tell);
    hands = new Hands(enforcer.clock, threads, tell);
  }

  /** Throws IllegalArgumentException, with nothing changed, for a malformed or excessive beacon. */
  void hear(Note beacon, long nowNanos) {
    Node node = Node.of(beacon);
    int others =
        heard.values().stream()
            .filter(known -> !known.name.equals(node.name))
            .mapToInt(Node::size)
            .sum();
    if (others + node.size() > MOST_HEARD) {
      throw new IllegalArgumentException("the brokers tell of too many bridges and doors");
    }
    heard.put(beacon.from, node);
    heardNanos.put(beacon.from, nowNanos);
  }

  /** Ends a period. */
  void step(Snapshot file, Fleet fleet, long nowNanos) {
    heardNanos
        .entrySet()
        .removeIf(
            then ->
                !fleet.brokers.containsKey(then.getKey())
                    || nowNanos - then.getValue()
                        > (Doorman.PERIODS_FRESH + 1) * fleet.periodNanos);
    heard.keySet().retainAll(heardNanos.keySet());
    Node self =
        lookout.read(file, fleet, graph, vitals.read(fleet.thresholds, nowNanos), vitals.room());
    heard.put(self.name, self);
    graph = new Topology(heard.values());
    post.send(fleet, Note.BROKERS, self.facts());
    synchronized (redirected) {
      redirectedLately.forEach((node, count) -> redirected.merge(node, -count, Integer::sum));
      redirectedLately.clear();
      redirectedLately.putAll(redirected);
    }
    hands.turn(fleet.mandate);
    lookout.bridges.values().forEach(bridge -> planBridge(bridge, file, fleet));
    planClients(self, file, fleet);
  }

  /** Whether the subscriber is being sent to a broker with room. Any thread may call. */
  boolean redirect(Object connection, Object subscription, Snapshot file, Fleet fleet) {
    Topology now = graph;
    Node self = now.node(post.node);
    ClientLine line = self == null ? null : site.refused(connection, subscription);
    if (self == null || line == null) {
      return false;
    }
    Watched watched = new Watched(Watched.Role.CLIENT, line.client().key);
    watched.match(file, fleet, post.node, line.client());
    Map<String, Integer> onTheirWay;
    synchronized (redirected) {
      onTheirWay = new HashMap<>(redirected);
    }
    Plan plan = new ClientPlanner(fleet, now, self).redirect(guest(line, watched), onTheirWay);
    if (plan == null || !offer(plan, file, fleet, move(line, plan, now))) {
      return false;
    }
    synchronized (redirected) {
      redirected.merge(plan.target, 1, Integer::sum);
    }
    return true;
  }

  public Topology topology() {
    return graph;
  }

  public Stream<Watched> watched() {
    return lookout.all();
  }

  public List<Hands.Entry> plans() {
    return hands.entries();
  }

  boolean isAt(Site other) {
    return site == other;
  }

  void close() {
    lookout.close();
  }

  private void planBridge(BridgeWatch bridge, Snapshot file, Fleet fleet) {
    Watched watched = bridge.watched();
    BridgeLine line = bridge.line;
    if (lookout.bridges.values().stream().anyMatch(any -> hands.isBusyWith(any.watched().name))) {
      return; // The graph is about to change.
    }
    for (Plan plan : bridge.plans(graph, post.node)) {
      if (watched.parked) {
        // Traffic that has no way at all does not wait for a cool-down, or for leave.
        if (Double.isInfinite(plan.before) || !hands.isCoolingDown(plan.subject)) {
          hands.start(plan, () -> requireNonNull(line.parking()).restart());
        }
        return;
      }
      URI url = plan.url;
      Hands.Work work =
          url != null
              ? () -> requireNonNull(line.controls()).switchTo(url)
              : reroute(line.parking(), plan.target);
      if (offer(plan, file, fleet, work)) {
        return;
      }
    }
  }

  /** The detour's first bridge may have passed over topic demand that the direct one brought. */
  private Hands.Work reroute(BridgeLine.@Nullable Parking direct, String via) {
    List<BridgeLine.Parking> onward =
        lookout.bridges.values().stream()
            .filter(other -> other.watched().peer.equals(via) && !other.watched().parked)
            .map(other -> other.line.parking())
            .filter(Objects::nonNull)
            .collect(Collectors.toList());
    return () -> {
      if (onward.isEmpty()) {
        throw new IOException("the bridge to " + via + " cannot be restarted");
      }
      requireNonNull(direct).park();
      try {
        for (BridgeLine.Parking bridge : onward) {
          bridge.restart();
        }
      } catch (Exception failure) {
        direct.restart();
        throw failure;
      }
    };
  }

  private void planClients(Node self, Snapshot file, Fleet fleet) {
    boolean splits = vitals.isOverloaded() && !hands.hasSplitLately();
    boolean all = splits || vitals.isRunningOut();
    Map<String, ClientLine> lines = new HashMap<>();
    List<Guest> guests = new ArrayList<>();
    List<Guest> alarmed = new ArrayList<>();
    lookout.clients.forEach(
        (line, watched) -> {
          if ((all || watched.alarmed)
              && !hands.isBusyWith(watched.name)
              && lines.putIfAbsent(watched.name, line) == null) {
            Guest guest = guest(line, watched);
            guests.add(guest);
            if (watched.alarmed) {
              alarmed.add(guest);
            }
          }
        });
    ClientPlanner planner = new ClientPlanner(fleet, graph, self);
    List<Plan> plans =
        new ArrayList<>(
            vitals.isRunningOut()
                ? planner.drain(guests)
                : splits
                    ? planner.split(
                        guests,
                        lookout.all().mapToDouble(each -> each.health.bytesPerSecond()).sum())
                    : Collections.emptyList());
    alarmed.stream().map(planner::relieve).filter(Objects::nonNull).forEach(plans::add);
    for (Plan plan : plans) {
      ClientLine line = requireNonNull(lines.get(plan.subject));
      if (!hands.isBusyWith(plan.subject)) {
        offer(plan, file, fleet, move(line, plan, graph));
      }
    }
  }

  private Hands.Work move(ClientLine line, Plan plan, Topology plannedOn) {
    String brokerId = idOf(requireNonNull(plannedOn.node(plan.target)));
    return () -> line.moveTo(requireNonNull(plan.url), brokerId, plannedOn.spreadMillis());
  }

  /** Null for this broker. */
  private @Nullable String idOf(Node node) {
    return node.name.equals(post.node) ? null : node.id;
  }

  private Guest guest(ClientLine line, Watched watched) {
    Map<String, Optional<String>> obstacles = new HashMap<>();
    return new Guest(
        watched.name,
        watched.link,
        line.transport(),
        watched.health,
        line.habits(),
        node ->
            obstacles
                .computeIfAbsent(
                    node.name,
                    name ->
                        Optional.ofNullable(
                            !watched.movable
                                ? "fleet.movable does not name it"
                                : line.obstacle(idOf(node))))
                .orElse(null));
  }

  /** Whether it was started. */
  private boolean offer(Plan plan, Snapshot file, Fleet fleet, Hands.Work work) {
    String objection = hands.objection(plan, file, fleet.mandate);
    if (objection != null) {
      hands.recommend(plan, objection);
    }
    return objection == null && hands.start(plan, work);
  }
}
