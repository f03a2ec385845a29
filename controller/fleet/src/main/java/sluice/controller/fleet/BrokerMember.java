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
import sluice.controller.broker.BrokerController;
import sluice.controller.control.AgentState;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;
import sluice.controller.control.ControlSender;
import sluice.controller.control.ReplayFilter;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.BrokerNode;
import sluice.controller.plan.ClientPlanner;
import sluice.controller.plan.MovableClient;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Mode;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedClient;

/**
 * Runs a broker's part in a fleet: it monitors its connections, sends its state to the other
 * brokers, and plans changes for its own clients and bridges. No broker plans for another, so they
 * need not agree. One thread makes all calls but {@link #redirect}.
 */
public final class BrokerMember {
  /**
   * The most bridges and client round-trip entries that are kept for all brokers together. One
   * broker's message alone has room for 3,000.
   */
  private static final int MOST_HEARD = 60_000;

  private final BrokerController controller;
  private final ControlSender sender;
  private final BrokerHealth brokerHealth;
  private final ConnectionAlarms connectionAlarms;
  private final PlanExecutor planExecutor;
  private final Map<String, BrokerNode> heard = new HashMap<>();
  private final Map<String, AgentState> agents = new HashMap<>();
  final BacklogExchange backlogs;
  private final Map<String, Long> heardNanos = new HashMap<>();

  /**
   * The subscribers sent to each broker in this period and the last. The free slots that it reports
   * may not reflect them yet.
   */
  private final Map<String, Integer> redirected = new HashMap<>();

  private final Map<String, Integer> redirectedLately = new HashMap<>();
  private volatile Topology graph = new Topology(Collections.emptyList());

  BrokerMember(
      BrokerController controller,
      Enforcer enforcer,
      ControlSender sender,
      Sensor cpu,
      Executor threads,
      Consumer<Adjustment> listener) {
    this.controller = controller;
    this.sender = sender;
    brokerHealth = new BrokerHealth(enforcer, sender.node, cpu, listener);
    connectionAlarms = new ConnectionAlarms(controller.broker, sender.node, listener);
    backlogs = new BacklogExchange(controller.broker, enforcer.remoteQueues, sender);
    planExecutor = new PlanExecutor(enforcer.clock, threads, listener);
  }

  /**
   * Records another broker's state message. Throws IllegalArgumentException, with nothing changed,
   * if it is malformed or too large.
   */
  void onBrokerState(ControlMessage state, long nowNanos) {
    BrokerNode node = BrokerNode.of(state);
    int others =
        heard.values().stream()
            .filter(known -> !known.name.equals(node.name))
            .mapToInt(BrokerNode::size)
            .sum();
    if (others + node.size() > MOST_HEARD) {
      throw new IllegalArgumentException("the brokers tell of too many bridges and doors");
    }
    AgentState agent = AgentState.in(state);
    agents.compute(state.from, (name, earlier) -> agent);
    heard.put(state.from, node);
    heardNanos.put(state.from, nowNanos);
  }

  /** Ends a period: measures, sends this broker's state, and plans. */
  void step(PolicySnapshot file, FleetSettings fleet, AgentState own, long nowNanos) {
    heardNanos
        .entrySet()
        .removeIf(
            then ->
                !fleet.brokers.containsKey(then.getKey())
                    || nowNanos - then.getValue()
                        > (ReplayFilter.PERIODS_FRESH + 1) * fleet.periodNanos);
    heard.keySet().retainAll(heardNanos.keySet());
    agents.keySet().retainAll(heardNanos.keySet());
    Map<String, String> ids = new HashMap<>();
    if (file.mode == Mode.ENFORCE) {
      agents.keySet().forEach(name -> ids.put(name, requireNonNull(heard.get(name)).id));
    }
    backlogs.follow(ids, nowNanos);
    BrokerNode self =
        connectionAlarms.read(
            file,
            fleet,
            graph,
            brokerHealth.read(fleet.thresholds, nowNanos),
            brokerHealth.freeSlots());
    heard.put(self.name, self);
    graph = new Topology(heard.values());
    List<ControlRecord> records = self.controlRecords();
    records.add(1, own.toRecord());
    sender.send(fleet, ControlMessage.BROKERS, records);
    synchronized (redirected) {
      redirectedLately.forEach((node, count) -> redirected.merge(node, -count, Integer::sum));
      redirectedLately.clear();
      redirectedLately.putAll(redirected);
    }
    planExecutor.beginPeriod(fleet.permissions);
    connectionAlarms.bridges.values().forEach(bridge -> planBridge(bridge, file, fleet));
    planClients(self, file, fleet);
  }

  /** Whether the subscriber is being sent to a broker with room. Any thread may call. */
  boolean redirect(
      Object connection, Object subscription, PolicySnapshot file, FleetSettings fleet) {
    Topology now = graph;
    BrokerNode self = now.node(sender.node);
    ManagedClient managed =
        self == null ? null : controller.broker.refused(connection, subscription);
    if (self == null || managed == null) {
      return false;
    }
    MonitoredConnection monitored =
        new MonitoredConnection(MonitoredConnection.Role.CLIENT, managed.client().key);
    monitored.match(file, fleet, sender.node, managed.client());
    Map<String, Integer> onTheirWay;
    synchronized (redirected) {
      onTheirWay = new HashMap<>(redirected);
    }
    Plan plan =
        new ClientPlanner(fleet, now, self).redirect(movableClient(managed, monitored), onTheirWay);
    if (plan == null || !offer(plan, file, fleet, move(managed, plan, now))) {
      return false;
    }
    synchronized (redirected) {
      redirected.merge(plan.target, 1, Integer::sum);
    }
    return true;
  }

  /** What another broker's agent last told of itself, if anything. */
  public @Nullable AgentState agentOf(String name) {
    return agents.get(name);
  }

  public Topology topology() {
    return graph;
  }

  public Stream<MonitoredConnection> monitoredConnection() {
    return connectionAlarms.all();
  }

  public List<PlanExecutor.Entry> plans() {
    return planExecutor.entries();
  }

  boolean isAt(BrokerController other) {
    return controller == other;
  }

  void close() {
    backlogs.close();
    connectionAlarms.close();
  }

  private void planBridge(BridgeMonitor bridge, PolicySnapshot file, FleetSettings fleet) {
    MonitoredConnection monitored = bridge.monitoredConnection();
    ManagedBridge managed = bridge.bridge;
    if (connectionAlarms.bridges.values().stream()
        .anyMatch(any -> planExecutor.isBusyWith(any.monitoredConnection().name))) {
      return; // The graph is about to change.
    }
    for (Plan plan : bridge.plans(graph, sender.node)) {
      if (monitored.suspended) {
        // Traffic that has no route at all does not wait for a cool-down, or for permission.
        if (Double.isInfinite(plan.before) || !planExecutor.isCoolingDown(plan.subject)) {
          planExecutor.start(plan, () -> controller.restart(managed));
        }
        return;
      }
      URI url = plan.url;
      PlanExecutor.Work work =
          url != null
              ? () -> controller.switchTransport(managed, url)
              : reroute(managed, plan.target);
      if (offer(plan, file, fleet, work)) {
        return;
      }
    }
  }

  /**
   * Stops the direct bridge and restarts the detour's first bridge, which may have ignored topic
   * subscriptions that it already knew through the direct one.
   */
  private PlanExecutor.Work reroute(ManagedBridge direct, String via) {
    List<ManagedBridge> onward =
        connectionAlarms.bridges.values().stream()
            .filter(
                other ->
                    other.monitoredConnection().peer.equals(via)
                        && !other.monitoredConnection().suspended)
            .map(other -> other.bridge)
            .filter(other -> other.suspension() != null)
            .collect(Collectors.toList());
    return () -> {
      if (onward.isEmpty()) {
        throw new IOException("the bridge to " + via + " cannot be restarted");
      }
      controller.suspend(direct);
      try {
        for (ManagedBridge bridge : onward) {
          controller.restart(bridge);
        }
      } catch (Exception failure) {
        controller.restart(direct);
        throw failure;
      }
    };
  }

  private void planClients(BrokerNode self, PolicySnapshot file, FleetSettings fleet) {
    boolean splits = brokerHealth.isOverloaded() && !planExecutor.hasSplitLately();
    boolean all = splits || brokerHealth.isRunningOut();
    Map<String, ManagedClient> byName = new HashMap<>();
    List<MovableClient> clients = new ArrayList<>();
    List<MovableClient> alarmed = new ArrayList<>();
    connectionAlarms.clients.forEach(
        (managed, monitored) -> {
          if ((all || monitored.alarmed)
              && !planExecutor.isBusyWith(monitored.name)
              && byName.putIfAbsent(monitored.name, managed) == null) {
            MovableClient client = movableClient(managed, monitored);
            clients.add(client);
            if (monitored.alarmed) {
              alarmed.add(client);
            }
          }
        });
    ClientPlanner planner = new ClientPlanner(fleet, graph, self);
    List<Plan> plans =
        new ArrayList<>(
            brokerHealth.isRunningOut()
                ? planner.drain(clients)
                : splits
                    ? planner.split(
                        clients,
                        connectionAlarms
                            .all()
                            .mapToDouble(each -> each.health.bytesPerSecond())
                            .sum())
                    : Collections.emptyList());
    alarmed.stream().map(planner::relieve).filter(Objects::nonNull).forEach(plans::add);
    for (Plan plan : plans) {
      ManagedClient managed = requireNonNull(byName.get(plan.subject));
      if (!planExecutor.isBusyWith(plan.subject)) {
        offer(plan, file, fleet, move(managed, plan, graph));
      }
    }
  }

  private PlanExecutor.Work move(ManagedClient managed, Plan plan, Topology plannedOn) {
    String brokerId = idOf(requireNonNull(plannedOn.node(plan.target)));
    return () ->
        controller.move(managed, requireNonNull(plan.url), brokerId, plannedOn.spreadMillis());
  }

  /** The provider's id for that broker, or null if it is this one. */
  private @Nullable String idOf(BrokerNode node) {
    return node.name.equals(sender.node) ? null : node.id;
  }

  private MovableClient movableClient(ManagedClient managed, MonitoredConnection monitored) {
    Map<String, Optional<String>> obstacles = new HashMap<>();
    return new MovableClient(
        monitored.name,
        monitored.link,
        managed.transport(),
        monitored.health,
        managed.clientTraits(),
        node ->
            obstacles
                .computeIfAbsent(
                    node.name,
                    name ->
                        Optional.ofNullable(
                            !monitored.movable
                                ? "fleet.movable does not name it"
                                : managed.obstacle(idOf(node))))
                .orElse(null));
  }

  /** Starts the plan if it is allowed, or else recommends it. Returns whether it was started. */
  private boolean offer(
      Plan plan, PolicySnapshot file, FleetSettings fleet, PlanExecutor.Work work) {
    String objection = planExecutor.objection(plan, file, fleet.permissions);
    if (objection != null) {
      planExecutor.recommend(plan, objection);
    }
    return objection == null && planExecutor.start(plan, work);
  }
}
