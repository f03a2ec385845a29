package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** An entry of {@code fleet.budgets}: one bandwidth limit that several JVMs share. Immutable. */
public final class FleetBudget {
  /**
   * What the budget limits: the name of a link, or a key of {@code capacity} in parentheses, such
   * as {@code (send)}.
   */
  public final String limiterName;

  public final double bytesPerSecond;

  /**
   * The name of the coordinator, the agent that divides the budget. It is {@code keeper} in the
   * file.
   */
  public final String coordinator;

  /** The weight of each agent that draws on it. */
  public final Map<String, Double> members;

  private final double allWeights;

  public FleetBudget(
      String limiterName, double bytesPerSecond, String coordinator, Map<String, Double> members) {
    this.limiterName = limiterName;
    this.bytesPerSecond = bytesPerSecond;
    this.coordinator = coordinator;
    this.members = Collections.unmodifiableMap(new LinkedHashMap<>(members));
    this.allWeights = members.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  /**
   * The rate that a member may use without a grant from the coordinator. The members' safe shares
   * add up to the budget.
   */
  public double safeShare(String member) {
    return bytesPerSecond * members.getOrDefault(member, 0.0) / allWeights;
  }
}
