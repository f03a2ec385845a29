package sluice.controller.analysis;

import java.util.Locale;

/** Why a delay grows. The keys are stored in logs. */
public enum DelayCause {
  DISTANCE,
  OVERLOAD,
  BATTERY;

  public final String key = name().toLowerCase(Locale.ROOT);
}
