package sluice.agent.report;

/**
 * A system property that tells a command how to reach Sluice, or why it cannot, before the command
 * starts anything in this JVM.
 */
public final class Signpost {
  public static final String PROPERTY = "sluice.agent";

  /** Other values are the URL of the private port, or why Sluice does not run. */
  public static final String JMX = "jmx";

  private Signpost() {}

  /** Says why Sluice does not run, unless it does. */
  public static void explain(String reason) {
    if (System.getProperty(PROPERTY) == null) {
      System.setProperty(PROPERTY, reason);
    }
  }

  static void pointTo(String way) {
    System.setProperty(PROPERTY, way);
  }

  static void remove() {
    System.clearProperty(PROPERTY);
  }
}
