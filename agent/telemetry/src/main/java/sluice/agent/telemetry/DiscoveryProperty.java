package sluice.agent.telemetry;

import org.jspecify.annotations.Nullable;

/**
 * A system property that gives a command the token for a {@link StatusQuery}, or says why none
 * runs.
 */
public final class DiscoveryProperty {
  public static final String PROPERTY = "sluice.agent";

  private static final String RUNNING = "running ";

  private DiscoveryProperty() {}

  /** Says why Sluice does not run, unless it does. */
  public static void explain(String reason) {
    if (System.getProperty(PROPERTY) == null) {
      System.setProperty(PROPERTY, reason);
    }
  }

  /** Null if the value is a reason. A token is safe in a file's name. */
  public static @Nullable String tokenIn(String value) {
    return value.matches(RUNNING + "[0-9a-f-]{36}") ? value.substring(RUNNING.length()) : null;
  }

  static void show(String token) {
    System.setProperty(PROPERTY, RUNNING + token);
  }

  static void remove() {
    System.clearProperty(PROPERTY);
  }
}
