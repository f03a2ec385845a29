package sluice.controller.analysis;

import java.util.Locale;

/** The likely reason why a connection's delay is growing. The keys are stored in logs. */
public enum DelayCause {
  DISTANCE,
  OVERLOAD,
  BATTERY;

  public final String key = name().toLowerCase(Locale.ROOT);
}
