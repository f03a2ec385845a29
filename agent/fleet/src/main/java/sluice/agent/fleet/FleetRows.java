package sluice.agent.fleet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.text.NumberFormats;
import sluice.controller.analysis.DelayCause;
import sluice.controller.budget.BudgetLease;
import sluice.controller.control.AgentState;
import sluice.controller.fleet.BrokerMember;
import sluice.controller.fleet.FleetMember;
import sluice.controller.fleet.MonitoredConnection;
import sluice.controller.fleet.PlanExecutor;
import sluice.controller.link.LinkMonitor;
import sluice.controller.plan.BrokerNode;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;

/**
 * Turns what an agent knows of its fleet into report rows: brokers, connections, plans and budget
 * leases.
 */
final class FleetRows {
  private static final int MOST_CLIENTS = 50;
  private static final int LONGEST_NAME = 1000;

  private final List<Row> rows = new ArrayList<>();
  private final String node;

  private FleetRows(String node) {
    this.node = node;
  }

  static List<Row> of(FleetMember member, FleetSettings fleet) {
    FleetRows all = new FleetRows(member.node);
    Row summary = all.add(RowKind.FLEET, fleet.name);
    Stream.of(FleetMember.Flaw.values()).forEach(flaw -> summary.put(flaw.key, member.count(flaw)));
    member.leases().forEach(all::add);
    BrokerMember brokerMember = member.brokerMember();
    if (brokerMember != null) {
      summary.put(
          "alarms",
          brokerMember
              .monitoredConnection()
              .filter(
                  each ->
                      each.role != MonitoredConnection.Role.SPARE && !each.health.alarm().isEmpty())
              .count());
      all.addBrokers(brokerMember.topology(), fleet);
      all.addMembers(brokerMember);
      brokerMember
          .monitoredConnection()
          .filter(each -> each.role != MonitoredConnection.Role.CLIENT)
          .forEach(all::add);
      brokerMember
          .monitoredConnection()
          .filter(each -> each.role == MonitoredConnection.Role.CLIENT)
          .sorted(
              Comparator.<MonitoredConnection, Boolean>comparing(
                      each -> each.health.alarm().isEmpty())
                  .thenComparingDouble(
                      each -> Double.isNaN(each.health.roundTrip()) ? 0 : -each.health.roundTrip()))
          .limit(MOST_CLIENTS)
          .forEach(all::add);
      brokerMember.plans().forEach(all::add);
    }
    return all.rows;
  }

  private void addBrokers(Topology graph, FleetSettings fleet) {
    Map<String, Integer> hops = graph.hopsFrom(node);
    for (String name : fleet.brokers.keySet()) {
      BrokerNode heard = graph.node(name);
      Row row = add(RowKind.BROKER, name).put("heard", heard != null).put("hops", hops.get(name));
      if (heard != null) {
        row.put("load", figure(heard.load))
            .put("battery", figure(heard.battery))
            .put("clients", heard.clients)
            .put(
                "bridges",
                heard.edges.stream()
                    .map(edge -> edge.to + " " + figure(edge.roundTripMillis) + " ms")
                    .collect(Collectors.joining(", ")));
      }
    }
  }

  /** Adds the other brokers' agents. These rows name no node, so that all logs' rows merge. */
  private void addMembers(BrokerMember brokerMember) {
    for (BrokerNode other : brokerMember.topology().nodes()) {
      AgentState agent = brokerMember.agentOf(other.name);
      if (!other.name.equals(node)) {
        Row row = new Row(RowKind.MEMBER).put("name", other.name);
        if (agent != null) {
          row.put("release", agent.release)
              .put("policy", agent.policy)
              .put("problem", agent.problem);
        }
        rows.add(row);
      }
    }
  }

  private void add(BudgetLease lease) {
    FleetBudget budget = lease.budget();
    Policy policy = budget.policy;
    Rate rate = budget.rate;
    Row row =
        policy == null
            ? add(RowKind.SLICE, budget.id).put("rate", Math.round(lease.amount()))
            : add(RowKind.LIMIT, policy.name)
                .put(
                    "type",
                    rate == null
                        ? "in-flight"
                        : rate.unit == Rate.Unit.BYTES ? "bandwidth" : "rate")
                .put("total", figure(budget.amountOf((double) budget.parts)))
                .put("share", figure(lease.amount()))
                .put("keys", lease.dividedKeys());
    row.put("used", figure(lease.used())).put("leased", lease.isHeld());
  }

  private void add(MonitoredConnection monitored) {
    LinkMonitor health = monitored.health;
    DelayCause cause = health.cause();
    add(RowKind.CONNECTION, monitored.name)
        .put("type", monitored.role.key)
        .put("peer", monitored.peer())
        .put("state", monitored.isSuspended() ? "parked" : health.isDown() ? "down" : "up")
        .put("round-trip", figure(health.roundTrip()))
        .put("one-way", figure(health.oneWay()))
        .put("variation", figure(health.jitter()))
        .put("expected", figure(health.forecast()))
        .put("limit", figure(health.limit()))
        .put("rate", Math.round(health.bytesPerSecond()))
        .put("missed", health.missed())
        .put("alarm", health.alarm())
        .put("cause", cause == null ? null : cause.key);
  }

  private void add(PlanExecutor.Entry entry) {
    Plan plan = entry.plan;
    add(RowKind.PLAN, plan.subject)
        .put("type", plan.action.key)
        .put("state", entry.state)
        .put("goal", plan.goal())
        .put("measure", plan.measure.key)
        .put("before", figure(plan.before))
        .put("after", figure(plan.after))
        .put("text", entry.remark);
  }

  private Row add(RowKind kind, String name) {
    Row row =
        new Row(kind)
            .put("node", node)
            .put("name", name.substring(0, Math.min(name.length(), LONGEST_NAME)));
    rows.add(row);
    return row;
  }

  private static @Nullable String figure(double value) {
    return Double.isFinite(value) ? NumberFormats.number(value) : null;
  }
}
