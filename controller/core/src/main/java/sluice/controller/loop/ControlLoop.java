package sluice.controller.loop;

/**
 * A feedback loop: each step reads measurements, applies a control law and adjusts a setting. One
 * thread makes all calls.
 */
interface ControlLoop {
  long NO_WORK = Long.MAX_VALUE;

  /**
   * Does what is due. Returns the nanoseconds until it has more to do, or {@link #NO_WORK} if it is
   * idle until traffic or a policy edit.
   */
  long step(long nowNanos);

  /** Resets its settings to values that hold no traffic back. */
  void release(long nowNanos);
}
