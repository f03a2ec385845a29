package sluice.controller.site;

import sluice.controller.link.Echoes;

/** A connection that is watched. */
public interface Line {
  Echoes echoes();

  /** Begins a period, with a probe if the line can take one. It does not block on the network. */
  void watch();
}
