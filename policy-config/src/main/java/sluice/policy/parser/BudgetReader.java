package sluice.policy.parser;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sluice.policy.model.Capacity;
import sluice.policy.model.FleetBudget;
import sluice.policy.model.Importance;
import sluice.policy.model.Link;
import sluice.policy.model.Rate;
import sluice.policy.model.SchedulingSettings;
import sluice.spi.host.Printable;

/**
 * Reads {@code fleet.budgets}. Each budget takes its rate from the file's {@code capacity} or from
 * a link.
 */
final class BudgetReader {
  private static final int MAX_BUDGETS = 100;
  private static final int MAX_MEMBERS = 1000;

  private final Capacity capacity;
  private final Map<String, Link> links;
  private final SchedulingSettings scheduling;

  BudgetReader(Capacity capacity, Map<String, Link> links, SchedulingSettings scheduling) {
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
      if (budgets.put(budget.limiterName, budget) != null) {
        throw entry.error(
            "two budgets share " + Printable.quoted(budget.limiterName) + "; join their members");
      }
    }
    return new ArrayList<>(budgets.values());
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
    return new FleetBudget(
        link != null ? link : "(" + key + ")",
        rate.perSecond,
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
