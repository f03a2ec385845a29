package sluice.agent.simulator.broker;

/** A simulated network link, which carries one message after another and buffers any amount. */
final class SimulatedLink {
  /** Longer than any run, and far from overflow. */
  private static final double FOR_EVER_NANOS = 1e17;

  private final double bytesPerSecond;
  private double busyUntilNanos;

  SimulatedLink(double bytesPerSecond) {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Returns the nanoseconds until the last byte is across. */
  long carry(long bytes, long nowNanos) {
    busyUntilNanos =
        Math.max(busyUntilNanos, (double) nowNanos) + 1e9 * (double) bytes / bytesPerSecond;
    return (long) Math.min(FOR_EVER_NANOS, busyUntilNanos - (double) nowNanos);
  }
}
