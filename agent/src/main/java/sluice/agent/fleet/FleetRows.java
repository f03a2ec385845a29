package sluice.agent.fleet;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Row;
import sluice.agent.text.Figures;
import sluice.controller.analysis.Cause;
import sluice.controller.fleet.Hands;
import sluice.controller.fleet.Member;
import sluice.controller.fleet.Station;
import sluice.controller.fleet.Watched;
import sluice.controller.link.Monitor;
import sluice.controller.plan.Node;
import sluice.controller.plan.Plan;
import sluice.controller.plan.Topology;
import sluice.policy.model.Fleet;

/** What an agent knows of its fleet, as rows of a sample. */
final class FleetRows {
  private static final int MOST_CLIENTS = 50;
  private static final int LONGEST_NAME = 1000;

  private final List<Row> rows = new ArrayList<>();
  private final String node;

  private FleetRows(String node) {
    this.node = node;
  }

  static List<Row> of(Member member, Fleet fleet) {
    FleetRows all = new FleetRows(member.node);
    Row summary = all.add(Kind.FLEET, fleet.name);
    Stream.of(Member.Flaw.values()).forEach(flaw -> summary.put(flaw.key, member.count(flaw)));
    member
        .leases()
        .forEach(
            (pipe, lease) ->
                all.add(Kind.SLICE, pipe)
                    .put("rate", Math.round(lease.bytesPerSecond()))
                    .put("used", figure(lease.usedPerSecond()))
                    .put("leased", lease.isHeld()));
    Station station = member.station();
    if (station != null) {
      summary.put(
          "alarms",
          station
              .watched()
              .filter(each -> each.role != Watched.Role.SPARE && !each.health.alarm().isEmpty())
              .count());
      all.addBrokers(station.topology(), fleet);
      station.watched().filter(each -> each.role != Watched.Role.CLIENT).forEach(all::add);
      station
          .watched()
          .filter(each -> each.role == Watched.Role.CLIENT)
          .sorted(
              Comparator.<Watched, Boolean>comparing(each -> each.health.alarm().isEmpty())
                  .thenComparingDouble(
                      each -> Double.isNaN(each.health.roundTrip()) ? 0 : -each.health.roundTrip()))
          .limit(MOST_CLIENTS)
          .forEach(all::add);
      station.plans().forEach(all::add);
    }
    return all.rows;
  }

  private void addBrokers(Topology graph, Fleet fleet) {
    Map<String, Integer> hops = graph.hopsFrom(node);
    for (String name : fleet.brokers.keySet()) {
      Node heard = graph.node(name);
      Row row = add(Kind.BROKER, name).put("heard", heard != null).put("hops", hops.get(name));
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

  private void add(Watched watched) {
    Monitor health = watched.health;
    Cause cause = health.cause();
    add(Kind.CONNECTION, watched.name)
        .put("type", watched.role.key)
        .put("peer", watched.peer())
        .put("state", watched.isParked() ? "parked" : health.isDown() ? "down" : "up")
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

  private void add(Hands.Entry entry) {
    Plan plan = entry.plan;
    add(Kind.PLAN, plan.subject)
        .put("type", plan.remedy.key)
        .put("state", entry.state)
        .put("goal", plan.goal())
        .put("measure", plan.measure.key)
        .put("before", figure(plan.before))
        .put("after", figure(plan.after))
        .put("text", entry.remark);
  }

  private Row add(Kind kind, String name) {
    Row row =
        new Row(kind)
            .put("node", node)
            .put("name", name.substring(0, Math.min(name.length(), LONGEST_NAME)));
    rows.add(row);
    return row;
  }

  private static @Nullable String figure(double value) {
    return Double.isFinite(value) ? Figures.number(value) : null;
  }
}
