package sluice.controller.plan;

/** A route over bridges. Immutable. */
final class Way {
  static final Way NONE = new Way(0, 0, Integer.MAX_VALUE, "");

  final double roundTripMillis;
  final int hops;

  /** The least of its bridges'. */
  final int reach;

  /** The broker that its first bridge leads to. */
  final String via;

  private Way(double roundTripMillis, int hops, int reach, String via) {
    this.roundTripMillis = roundTripMillis;
    this.hops = hops;
    this.reach = reach;
    this.via = via;
  }

  Way then(Edge edge) {
    return new Way(
        roundTripMillis + edge.roundTripMillis,
        hops + 1,
        Math.min(reach, edge.reach),
        hops == 0 ? edge.to : via);
  }

  Way quicker(Way other) {
    return other.roundTripMillis < roundTripMillis ? other : this;
  }
}
