package sluice.controller.broker;

import sluice.controller.link.DelaySampler;

/** A client connection, bridge or probe connection whose delay the fleet measures. */
public interface ManagedConnection {
  DelaySampler delaySampler();

  /**
   * Begins a measuring period, and sends a probe if the connection can take one. It does not block
   * on the network.
   */
  void watch();
}
