package sluice.enforcement.metrics;

import java.util.Locale;

/** A JVM that is both is counted on each side, so that no message counts twice in one place. */
public enum JvmRole {
  BROKER,
  APPLICATION;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
