package sluice.controller.plan;

/**
 * A working bridge as a directed edge in the graph of brokers. It points in the direction in which
 * messages cross it. Immutable.
 */
public final class BridgeEdge {
  public final String from;
  public final String to;
  public final double roundTripMillis;

  /**
   * The most bridges that a route may have for this one to carry every destination on it; 0 if it
   * filters destinations.
   */
  public final int reach;

  /** Whether it has met its limits for a while. */
  public final boolean proven;

  /** Whether it carries messages the other way too. */
  final boolean duplex;

  public BridgeEdge(
      String from, String to, double roundTripMillis, int reach, boolean proven, boolean duplex) {
    this.duplex = duplex;
    this.from = from;
    this.to = to;
    this.roundTripMillis = roundTripMillis;
    this.reach = reach;
    this.proven = proven;
  }
}
