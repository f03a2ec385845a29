package sluice.enforcement;

/** Hears of faults inside Sluice. Traffic has already been let through when it is called. */
public interface FaultListener {
  void report(String where, Throwable fault);

  /** The scheduler has failed. Every gate is open until {@link #schedulerRestarted}. */
  default void schedulerFailed(Throwable cause, long pauseNanos) {
    report("the scheduler", cause);
  }

  default void schedulerRestarted() {}
}
