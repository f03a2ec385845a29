package sluice.controller.link;

/**
 * The values that could explain a connection's delay in one period: hop count, load, traffic and
 * battery charge. NaN stands for unknown.
 */
public final class DelayFactors {
  final double hops;
  final double load;
  final double bytesPerSecond;
  final double battery;

  /** Takes the higher load and the lower charge of the connection's two ends. */
  public DelayFactors(double hops, double load, double bytesPerSecond, double battery) {
    this.hops = hops;
    this.load = load;
    this.bytesPerSecond = bytesPerSecond;
    this.battery = battery;
  }
}
