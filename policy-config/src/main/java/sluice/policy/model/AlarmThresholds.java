package sluice.policy.model;

import java.util.List;
import sluice.policy.match.ImmutableLists;

/** The levels of delay, load and battery charge at which a fleet raises an alarm. Immutable. */
public final class AlarmThresholds {
  /** The delay limits. The first that matches a connection applies to it. */
  public final List<ConnectionLimit> limits;

  /** The load above which some of a broker's clients should move to another. 1 is full load. */
  public final double overload;

  /**
   * The battery charge, from 0 to 1, below which all of a broker's clients should move to others.
   */
  public final double lowBattery;

  /** Where the charge is read. A bean gives it in percent. */
  public final Metric battery;

  public AlarmThresholds(
      List<ConnectionLimit> limits, double overload, double lowBattery, Metric battery) {
    this.limits = ImmutableLists.copyOf(limits);
    this.overload = overload;
    this.lowBattery = lowBattery;
    this.battery = battery;
  }
}
