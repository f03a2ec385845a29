package sluice.controller.loop;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** One decision of a control loop, with what it was made from. */
public final class Adjustment {
  /** What was decided. The keys are stored in logs. */
  public enum Type {
    /** A pipe's bytes a second. */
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
    /** What a plan is expected to leave of the delay or load. */
    PLAN,
    /** This JVM's bytes a second of a budget. */
    SLICE;

    public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');

    /** Whether an operator should hear of it. */
    public boolean isSignal() {
      return this == SCALE_OUT || this == OUT_OF_REACH || this == ALARM;
    }
  }

  public final Type type;

  /** The name of the pipe, cap, policy, client or bridge. */
  public final String subject;

  public final double value;
  public final String reason;

  /** By name, which includes any unit. */
  public final Map<String, Double> inputs = new LinkedHashMap<>();

  public Adjustment(Type type, String subject, double value, String reason) {
    this.type = type;
    this.subject = subject;
    this.value = value;
    this.reason = reason;
  }

  /** An input that is unknown is left out. */
  public Adjustment from(String input, double reading) {
    if (Double.isFinite(reading)) {
      inputs.put(input, reading);
    }
    return this;
  }
}
