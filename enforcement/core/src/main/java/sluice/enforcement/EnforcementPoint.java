package sluice.enforcement;

import sluice.enforcement.metrics.JvmRole;

/** The places where a JVM holds messages back. Each has allowances of its own. */
public enum EnforcementPoint {
  /** From a broker to its consumers. */
  DISPATCH(JvmRole.BROKER, true, "dispatch"),
  /** From producers to a broker. */
  INGRESS(JvmRole.BROKER, false, "ingress"),
  /** An application's sends. */
  SEND(JvmRole.APPLICATION, false, "send"),
  /** What an application receives or browses. */
  HANDLING(JvmRole.APPLICATION, true, "handlers");

  final JvmRole side;

  /** Whether messages go to a consumer there. */
  final boolean outward;

  /** Its key under {@code capacity}. */
  final String key;

  EnforcementPoint(JvmRole side, boolean outward, String key) {
    this.side = side;
    this.outward = outward;
    this.key = key;
  }

  /** Its name in reports, beside those of links. */
  public String reportName() {
    return "(" + key + ")";
  }

  boolean isInApplication() {
    return side == JvmRole.APPLICATION;
  }
}
