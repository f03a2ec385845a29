package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * An amount that several JVMs share: the rate of an entry of {@code fleet.budgets}, or one figure
 * of a limit with {@code scope: fleet}. Shares of it are counted in whole parts. Immutable.
 */
public final class FleetBudget {
  /** A rate has so many parts that rounding a share does not matter. */
  private static final long PARTS_OF_A_RATE = 1_000_000_000;

  /** An idle member keeps this fraction of its safe share of a rate. */
  private static final int IDLE_DIVISOR = 20;

  /**
   * Names it in control messages: a link's name, a key of {@code capacity} in parentheses such as
   * {@code (send)}, or a hash of a limit.
   */
  public final String id;

  /** The policy whose limit it is; null for an entry of {@code budgets}. */
  public final @Nullable Policy policy;

  /** Null if it is a number of messages in flight, each of which is one part. */
  public final @Nullable Rate rate;

  public final long parts;

  /** The name of the agent that divides it. It is {@code keeper} in the file. */
  public final String coordinator;

  /** The weight of each agent that draws on it. */
  public final Map<String, Double> members;

  private final double allWeights;

  private FleetBudget(
      String id,
      @Nullable Policy policy,
      @Nullable Rate rate,
      long parts,
      String coordinator,
      Map<String, Double> members) {
    this.id = id;
    this.policy = policy;
    this.rate = rate;
    this.parts = parts;
    this.coordinator = coordinator;
    this.members = Collections.unmodifiableMap(new LinkedHashMap<>(members));
    this.allWeights = members.values().stream().mapToDouble(Double::doubleValue).sum();
  }

  public static FleetBudget ofRate(
      String id,
      @Nullable Policy policy,
      Rate rate,
      String coordinator,
      Map<String, Double> members) {
    return new FleetBudget(id, policy, rate, PARTS_OF_A_RATE, coordinator, members);
  }

  public static FleetBudget ofInFlight(
      String id, Policy policy, int messages, String coordinator, Map<String, Double> members) {
    return new FleetBudget(id, policy, null, messages, coordinator, members);
  }

  /** A short name for a text of any length, the same in every JVM: its 64-bit FNV-1a hash. */
  public static String hash(String text) {
    long hash = 0xcbf29ce484222325L;
    for (int i = 0; i < text.length(); i++) {
      hash = (hash ^ text.charAt(i)) * 0x100000001b3L;
    }
    return Long.toHexString(hash);
  }

  /** Whether its limit has an allowance for each client, user, destination or property value. */
  public boolean hasManyKeys() {
    return policy != null && policy.limit != null && policy.limit.per != Limit.Per.POLICY;
  }

  /**
   * The parts that a member may use without a grant from the coordinator. The members' safe shares
   * add up to no more than the budget.
   */
  public long safeShare(String member) {
    return (long) ((double) parts * members.getOrDefault(member, 0.0) / allWeights);
  }

  /** The parts that an idle member keeps, so that its first messages need no grant. */
  public long leastShare(String member) {
    return rate == null ? 0 : safeShare(member) / IDLE_DIVISOR;
  }

  /** So many parts as bytes or messages a second, or as messages in flight. */
  public double amountOf(double someParts) {
    return rate == null ? someParts : rate.perSecond * someParts / (double) parts;
  }
}
