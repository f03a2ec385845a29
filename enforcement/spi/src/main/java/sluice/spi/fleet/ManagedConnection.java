package sluice.spi.fleet;

/** A client connection, bridge or probe connection whose delay the fleet measures. */
public interface ManagedConnection {
  /** Its recorder, which comes from {@link FleetServices#newDelayRecorder}. */
  DelayRecorder delayRecorder();

  /**
   * Begins a measuring period, and sends a probe if the connection can take one. It does not block
   * on the network.
   */
  void watch();
}
