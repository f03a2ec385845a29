package sluice.controller.broker;

import sluice.controller.link.DelaySampler;

/** A connection that is watched. */
public interface ManagedConnection {
  DelaySampler delaySampler();

  /** Begins a period, with a probe if the line can take one. It does not block on the network. */
  void watch();
}
