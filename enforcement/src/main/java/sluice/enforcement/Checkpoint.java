package sluice.enforcement;

import sluice.enforcement.meter.Side;

/** The places where a JVM holds messages back. Each has allowances of its own. */
public enum Checkpoint {
  /** From a broker to its consumers. */
  DISPATCH(Side.BROKER, true, "dispatch"),
  /** From producers to a broker. */
  INGRESS(Side.BROKER, false, "ingress"),
  /** An application's sends. */
  SEND(Side.APPLICATION, false, "send"),
  /** What an application receives or browses. */
  HANDLING(Side.APPLICATION, true, "handlers");

  final Side side;

  /** Whether messages go to a consumer there. */
  final boolean outward;

  /** Its key under {@code capacity}. */
  final String key;

  Checkpoint(Side side, boolean outward, String key) {
    this.side = side;
    this.outward = outward;
    this.key = key;
  }

  /** Its name in reports, beside those of links. */
  public String pipe() {
    return "(" + key + ")";
  }

  boolean isInApplication() {
    return side == Side.APPLICATION;
  }
}
