package sluice.controller.plan;

/** A route from one broker to another over one or more bridges. Immutable. */
final class BridgePath {
  static final BridgePath NONE = new BridgePath(0, 0, Integer.MAX_VALUE, "");

  final double roundTripMillis;
  final int hops;

  /** The lowest {@link BridgeEdge#reach} among its bridges. */
  final int reach;

  /** The broker that its first bridge leads to. */
  final String via;

  private BridgePath(double roundTripMillis, int hops, int reach, String via) {
    this.roundTripMillis = roundTripMillis;
    this.hops = hops;
    this.reach = reach;
    this.via = via;
  }

  BridgePath then(BridgeEdge edge) {
    return new BridgePath(
        roundTripMillis + edge.roundTripMillis,
        hops + 1,
        Math.min(reach, edge.reach),
        hops == 0 ? edge.to : via);
  }

  BridgePath quicker(BridgePath other) {
    return other.roundTripMillis < roundTripMillis ? other : this;
  }
}
