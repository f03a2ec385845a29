package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/** An entry of {@code fleet.budgets}: one rate for several JVMs together. Immutable. */
public final class FleetBudget {
  /** The link, or in brackets the capacity. */
  public final String pipe;

  public final double bytesPerSecond;

  /** The agent that divides it. */
  public final String keeper;

  /** The weight of each agent that draws on it. */
  public final Map<String, Double> members;

  private final double allWeights;

  public FleetBudget(
      String pipe, double bytesPerSecond, String keeper, Map<String, Double> members) {
    this.pipe = pipe;
    this.bytesPerSecond = bytesPerSecond;
    this.keeper = keeper;
    this.members = Collections.unmodifiableMap(new LinkedHashMap<>(members));
    this.allWeights = members.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  /** What a member may use without a word from the keeper. These add up to the rate. */
  public double safeShare(String member) {
    return bytesPerSecond * members.getOrDefault(member, 0.0) / allWeights;
  }
}
