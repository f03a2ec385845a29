package sluice.enforcement.metrics;

import java.util.Locale;

/**
 * Whether a figure was measured in a broker or in an application. A JVM that is both is counted in
 * each role, so that no message counts twice in one place.
 */
public enum JvmRole {
  BROKER,
  APPLICATION;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
