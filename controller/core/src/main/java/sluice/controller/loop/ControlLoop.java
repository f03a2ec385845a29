package sluice.controller.loop;

/** Reads gauges, asks a law, and turns a knob. One thread makes all calls. */
interface ControlLoop {
  long NO_WORK = Long.MAX_VALUE;

  /**
   * Returns the nanoseconds until it has more to do, or {@link #NO_WORK} until traffic or an edit.
   */
  long step(long nowNanos);

  /** Turns its knobs to where they hold nothing back. */
  void letGo(long nowNanos);
}
