package sluice.controller.loop;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * A record of one decision by a control loop or a fleet, with its reason and inputs, for logs and
 * reports.
 */
public final class Adjustment {
  /** What was decided. The keys are stored in logs. */
  public enum Type {
    /** The dispatch rate of a link or of the whole broker, in bytes a second. */
    RATE,
    /** A number of subscribers. */
    CAP,
    /** 1 or 0. */
    SCALE_OUT,
    /** The factor on a policy's weight. */
    BOOST,
    /** 1 or 0. */
    OUT_OF_REACH,
    HANDLERS,
    /** 1 or 0, for a connection, a bridge or a broker. */
    ALARM,
    /** The value that a plan is expected to lead to, such as a round trip or a load. */
    PLAN,
    /** This JVM's share of a budget, in bytes a second. */
    SLICE;

    public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');

    /** Whether an operator should hear of it. */
    public boolean isSignal() {
      return this == SCALE_OUT || this == OUT_OF_REACH || this == ALARM;
    }
  }

  public final Type type;

  /** The name of the link, capacity, cap, policy, client, bridge or broker. */
  public final String subject;

  public final double value;
  public final String reason;

  /** The inputs by name. A name includes any unit. */
  public final Map<String, Double> inputs = new LinkedHashMap<>();

  public Adjustment(Type type, String subject, double value, String reason) {
    this.type = type;
    this.subject = subject;
    this.value = value;
    this.reason = reason;
  }

  /** Adds an input, unless its value is not finite. */
  public Adjustment from(String input, double reading) {
    if (Double.isFinite(reading)) {
      inputs.put(input, reading);
    }
    return this;
  }
}
