package sluice.agent.telemetry;

import org.jspecify.annotations.Nullable;

/**
 * The system property by which the command line finds an agent in a JVM. It holds the token for a
 * {@link StatusQuery}, or says why Sluice does not run.
 */
public final class DiscoveryProperty {
  public static final String PROPERTY = "sluice.agent";

  private static final String RUNNING = "running ";

  private DiscoveryProperty() {}

  /** Sets the reason why Sluice does not run, unless the property has a value already. */
  public static void explain(String reason) {
    if (System.getProperty(PROPERTY) == null) {
      System.setProperty(PROPERTY, reason);
    }
  }

  /**
   * The token in the property's value; null if the value is a reason. A token is safe in a file's
   * name.
   */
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
