package sluice.policy.model;

import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import sluice.spi.host.Printable;

/** A policy's {@code fair}: how the values of one property share a queue. Immutable. */
public final class FairShare {
  /** What the shares count. */
  public enum Cost {
    MESSAGES,
    BYTES,
    /** The time that consumers spend on the messages. */
    TIME
  }

  public final String property;

  /** By value of the property. Any other value has a weight of 1. */
  public final Map<String, Double> weights;

  public final Cost cost;

  public FairShare(String property, Map<String, Double> weights, Cost cost) {
    this.property = property;
    this.weights = Collections.unmodifiableMap(new TreeMap<>(weights));
    this.cost = cost;
  }

  /** Whether each value simply sends one message in turn. */
  public boolean isRoundRobin() {
    return weights.isEmpty() && cost == Cost.MESSAGES;
  }

  @Override
  public String toString() {
    return "by "
        + Printable.quoted(property)
        + (weights.isEmpty() ? "" : ", weights " + weights)
        + (cost == Cost.MESSAGES ? "" : ", cost " + cost.name().toLowerCase(Locale.ROOT));
  }
}
