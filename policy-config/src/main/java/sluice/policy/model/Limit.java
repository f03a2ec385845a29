package sluice.policy.model;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import sluice.policy.match.ImmutableLists;

/**
 * A policy's {@code limit}: the most bandwidth, messages a second, messages in flight or concurrent
 * listener calls that the matching traffic may use.
 */
public final class Limit {
  /**
   * Who shares the limit: all that the policy matches, or each client, user, destination or
   * property value separately.
   */
  public enum Per {
    POLICY,
    CLIENT,
    USER,
    DESTINATION,
    PROPERTY
  }

  public static final long WAITS_FOR_EVER = Long.MAX_VALUE;

  /** A bandwidth, a message rate, both or neither. */
  public final List<Rate> rates;

  /** The listener calls that run at once, or 0 for any number. */
  public final int concurrent;

  /** The messages that are dispatched and not yet settled, or 0 for any number. */
  public final int inFlight;

  /** How long an application's send may wait before it fails. */
  public final long maxWaitNanos;

  public final Per per;

  /** The property's name with {@link Per#PROPERTY}, else empty. */
  public final String property;

  /** Whether it holds for all brokers of the fleet together: {@code scope: fleet}. */
  public final boolean isFleetWide;

  public Limit(
      List<Rate> rates,
      int concurrent,
      int inFlight,
      long maxWaitNanos,
      Per per,
      String property,
      boolean isFleetWide) {
    this.isFleetWide = isFleetWide;
    this.inFlight = inFlight;
    this.concurrent = concurrent;
    this.maxWaitNanos = maxWaitNanos;
    this.rates = ImmutableLists.copyOf(rates);
    this.per = per;
    this.property = property;
  }

  /** Whether the allowance for a message depends on which consumer takes it. */
  public boolean isPerConsumer() {
    return per == Per.CLIENT || per == Per.USER;
  }

  /** Whether it limits messages in flight or listener calls. */
  public boolean countsWork() {
    return inFlight > 0 || concurrent > 0;
  }

  public boolean hasMaxWait() {
    return maxWaitNanos != WAITS_FOR_EVER;
  }

  /** The {@code max-wait}, as a policy file would spell it. */
  public String maxWait() {
    long millis = NANOSECONDS.toMillis(maxWaitNanos);
    return millis % 1000 == 0 ? millis / 1000 + " s" : millis + " ms";
  }

  /** Who shares the limit, in words. */
  public String sharedBy() {
    return (per.name().toLowerCase(Locale.ROOT) + " " + property).trim();
  }

  @Override
  public String toString() {
    List<String> ceilings = new ArrayList<>();
    rates.forEach(rate -> ceilings.add(rate.toString()));
    if (concurrent > 0) {
      ceilings.add(concurrent + " at once");
    }
    if (inFlight > 0) {
      ceilings.add(inFlight + " in flight");
    }
    String wait = hasMaxWait() ? "max-wait " + maxWait() : "";
    return ceilings.isEmpty()
        ? wait
        : String.join(" and ", ceilings)
            + " per "
            + sharedBy()
            + (isFleetWide ? " across the fleet" : "")
            + (wait.isEmpty() ? "" : ", " + wait);
  }
}
