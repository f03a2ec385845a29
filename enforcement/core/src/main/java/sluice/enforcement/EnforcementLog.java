package sluice.enforcement;

/** Hears of faults in the core, and of what it could not do as the policy asks. */
public interface EnforcementLog {
  /** Traffic has already been let through when this is called. */
  void fault(String where, Throwable fault);

  /** See {@link Log#once}. */
  default void once(String topic, String message) {}

  /** See {@link Log#leftAlone}. */
  default void leftAlone(String topic, String sentence) {}

  /** The scheduler has failed. Every gate is open until {@link #schedulerRestarted}. */
  default void schedulerFailed(Throwable cause, long pauseNanos) {
    fault("the scheduler", cause);
  }

  default void schedulerRestarted() {}
}
