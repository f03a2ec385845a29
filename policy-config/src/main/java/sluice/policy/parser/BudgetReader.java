package sluice.policy.parser;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import sluice.policy.model.Capacity;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.SchedulingSettings;
import sluice.spi.host.Printable;

/**
 * Reads what a fleet shares. An entry of {@code fleet.budgets} takes its rate from the file's
 * {@code capacity} or from a link, and a limit with {@code scope: fleet} gives a budget for each of
 * its figures.
 */
final class BudgetReader {
  private static final int MAX_BUDGETS = 100;
  private static final int MAX_MEMBERS = 1000;

  private final Capacity capacity;
  private final Map<String, Link> links;
  private final SchedulingSettings scheduling;

  private final List<Policy> fleetWide;

  BudgetReader(
      Capacity capacity,
      Map<String, Link> links,
      SchedulingSettings scheduling,
      List<Policy> policies) {
    this.fleetWide =
        policies.stream()
            .filter(policy -> policy.limit != null && policy.limit.isFleetWide)
            .collect(Collectors.toList());
    this.capacity = capacity;
    this.links = links;
    this.scheduling = scheduling;
  }

  List<FleetBudget> read(YamlValue list, Set<String> brokers) {
    Map<String, FleetBudget> budgets = new LinkedHashMap<>();
    for (YamlValue entry : list.each(item -> item)) {
      if (budgets.size() == MAX_BUDGETS) {
        throw entry.error("a fleet has at most " + MAX_BUDGETS + " budgets");
      }
      FleetBudget budget = budget(entry, brokers);
      if (budgets.put(budget.id, budget) != null) {
        throw entry.error(
            "two budgets share " + Printable.quoted(budget.id) + "; join their members");
      }
    }
    return new ArrayList<>(budgets.values());
  }

  /** Refuses a limit with {@code scope: fleet} if there are no brokers to share it. */
  void requireFleet(Set<String> brokers) {
    if (!fleetWide.isEmpty() && brokers.isEmpty()) {
      throw new PolicyException(
          fleetWide.get(0).location,
          "'scope: fleet' needs the brokers that share the limit; list them under 'fleet.brokers'");
    }
  }

  /** The budgets of the limits. All brokers share each equally, and the first divides it. */
  List<FleetBudget> ofLimits(Set<String> brokers) {
    requireFleet(brokers);
    if (fleetWide.size() > MAX_BUDGETS) {
      throw new PolicyException(
          fleetWide.get(MAX_BUDGETS).location,
          "at most " + MAX_BUDGETS + " limits can have 'scope: fleet'");
    }
    Map<String, Double> members = new LinkedHashMap<>();
    brokers.forEach(broker -> members.put(broker, 1.0));
    Map<String, Integer> twins = new HashMap<>();
    List<FleetBudget> budgets = new ArrayList<>();
    for (Policy policy : fleetWide) {
      Limit limit = requireNonNull(policy.limit);
      String first = brokers.iterator().next();
      // Brokers whose files differ in any of this do not share, and each keeps its safe share.
      String text = policy.when + limit.toString() + new TreeSet<>(brokers);
      text += twins.merge(text, 1, Integer::sum);
      for (Rate rate : limit.rates) {
        String id = FleetBudget.hash(text + rate.unit + rate.perSecond);
        budgets.add(FleetBudget.ofRate(id, policy, rate, first, members));
      }
      if (limit.inFlight > 0) {
        budgets.add(
            FleetBudget.ofInFlight(FleetBudget.hash(text), policy, limit.inFlight, first, members));
      }
    }
    return budgets;
  }

  private FleetBudget budget(YamlValue entry, Set<String> brokers) {
    YamlSection section = new YamlSection(entry, "capacity link keeper members");
    String link = section.read("link", name -> WhenReader.reference(name, links.keySet()));
    if ((link != null) == section.has("capacity")) {
      throw entry.error("a budget needs 'capacity' or 'link', and not both");
    }
    String key =
        link != null ? "" : section.require("capacity").word("send", "ingress", "dispatch");
    Rate rate =
        link != null
            ? requireNonNull(links.get(link)).dispatch
            : key.equals("send")
                ? capacity.send
                : key.equals("ingress") ? capacity.ingress : capacity.dispatch;
    if (rate == null || rate.isAuto()) {
      throw entry.error(
          "a budget divides a stated rate; give "
              + (link != null
                  ? "the dispatch of link " + Printable.quoted(link)
                  : "capacity." + key)
              + " one, as in 1 MB/s");
    }
    Map<String, Double> members = members(section.require("members"));
    return FleetBudget.ofRate(
        link != null ? link : "(" + key + ")",
        null,
        rate,
        section.readOr(
            (brokers.isEmpty() ? members.keySet() : brokers).iterator().next(),
            "keeper",
            name -> FleetReader.agentName(name, name.text())),
        members);
  }

  private Map<String, Double> members(YamlValue all) {
    Map<String, Double> weights = new LinkedHashMap<>();
    boolean ranked = all.isMapping();
    for (YamlValue member : ranked ? all.namedEntries() : all.items()) {
      String name = FleetReader.agentName(member, ranked ? member.key : member.text());
      if (weights.put(
              name,
              scheduling.weight(ranked ? member.as(SettingReader::level) : Importance.DEFAULT))
          != null) {
        throw member.error(Printable.quoted(name) + " is listed twice; keep one");
      }
    }
    if (weights.isEmpty() || weights.size() > MAX_MEMBERS) {
      throw all.error("a budget has from 1 to " + MAX_MEMBERS + " members");
    }
    return weights;
  }
}
