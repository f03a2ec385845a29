package sluice.enforcement;

/** The places where a JVM holds messages back. Each has allowances and meters of its own. */
public enum Checkpoint {
  /** From a broker to its consumers. */
  DISPATCH,
  /** From producers to a broker. */
  INGRESS,
  /** An application's sends. */
  SEND,
  /** What an application receives or browses. */
  HANDLING;

  boolean isInApplication() {
    return this == SEND || this == HANDLING;
  }
}
