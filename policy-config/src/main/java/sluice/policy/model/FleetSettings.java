package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;
import sluice.spi.message.Address;

/**
 * The {@code fleet} section: the settings of a group of agents that monitor their connections, move
 * clients and share bandwidth budgets. Immutable.
 */
public final class FleetSettings {

  public final String name;
  public final ControlTopicSettings control;
  public final long periodNanos;

  /** The brokers, by the name of each one's agent. */
  public final Map<String, FleetBroker> brokers;

  public final AlarmThresholds thresholds;
  public final FleetPermissions permissions;

  /** The entries of {@code budgets}, and the figures of all limits with {@code scope: fleet}. */
  public final List<FleetBudget> budgets;

  public FleetSettings(
      String name,
      ControlTopicSettings control,
      long periodNanos,
      Map<String, FleetBroker> brokers,
      AlarmThresholds thresholds,
      FleetPermissions permissions,
      List<FleetBudget> budgets) {
    this.name = name;
    this.control = control;
    this.periodNanos = periodNanos;
    this.brokers = Collections.unmodifiableMap(new LinkedHashMap<>(brokers));
    this.thresholds = thresholds;
    this.permissions = permissions;
    this.budgets = ImmutableLists.copyOf(budgets);
  }

  public String topic() {
    return Address.FLEET_TOPICS + name;
  }

  /**
   * Whether the agent of that name is one of the brokers, or a coordinator or member of a budget.
   */
  public boolean has(String node) {
    return brokers.containsKey(node)
        || budgets.stream()
            .anyMatch(
                budget -> budget.coordinator.equals(node) || budget.members.containsKey(node));
  }

  public @Nullable FleetBudget budget(String id) {
    return budgets.stream().filter(budget -> budget.id.equals(id)).findFirst().orElse(null);
  }

  /** The budget for a rate of the policy's limit, or with null for its {@code in-flight}. */
  public @Nullable FleetBudget budget(Policy policy, @Nullable Rate rate) {
    return budgets.stream()
        .filter(budget -> budget.policy == policy && budget.rate == rate)
        .findFirst()
        .orElse(null);
  }
}
