package sluice.policy.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A ceiling on the traffic that a policy matches. */
public final class Limit {
  /** Who shares one allowance. */
  public enum Per {
    POLICY,
    CLIENT,
    USER,
    DESTINATION,
    PROPERTY
  }

  /** A bandwidth, a message rate, or both. */
  public final List<Rate> rates;

  public final Per per;

  /** The property's name with {@link Per#PROPERTY}, else empty. */
  public final String property;

  public Limit(List<Rate> rates, Per per, String property) {
    this.rates = Collections.unmodifiableList(new ArrayList<>(rates));
    this.per = per;
    this.property = property;
  }

  /** Who shares one allowance, in words. */
  public String sharedBy() {
    return (per.name().toLowerCase(Locale.ROOT) + " " + property).trim();
  }

  @Override
  public String toString() {
    return rates.stream().map(Rate::toString).collect(Collectors.joining(" and "))
        + " per "
        + sharedBy();
  }
}
