package sluice.policy.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** What a fleet takes for trouble. Immutable. */
public final class AlarmThresholds {
  /** The first that matches counts. */
  public final List<ConnectionLimit> limits;

  /** The load above which a broker is split, with 1 for all that it can carry. */
  public final double overload;

  /** The charge, from 0 to 1, under which a broker is drained. */
  public final double lowBattery;

  /** Where the charge is read. A bean gives it in percent. */
  public final Metric battery;

  public AlarmThresholds(
      List<ConnectionLimit> limits, double overload, double lowBattery, Metric battery) {
    this.limits = Collections.unmodifiableList(new ArrayList<>(limits));
    this.overload = overload;
    this.lowBattery = lowBattery;
    this.battery = battery;
  }
}
