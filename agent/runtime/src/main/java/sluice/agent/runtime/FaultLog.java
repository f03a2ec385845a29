package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import sluice.enforcement.FaultListener;

/** Writes faults in the enforcement code to the log and to the output of {@code status}. */
final class FaultLog implements FaultListener {
  @Override
  public void report(String where, Throwable fault) {
    Log.fault(where, fault);
  }

  /** Logs every failure, since the growing pauses between restarts keep them few. */
  @Override
  public void schedulerFailed(Throwable cause, long pauseNanos) {
    StackTraceElement[] stack = cause.getStackTrace();
    String message =
        "fault in the scheduler; all traffic passes unmanaged until it restarts in "
            + NANOSECONDS.toSeconds(pauseNanos)
            + " s: "
            + cause
            + (stack.length > 0 ? " at " + stack[0] : "");
    Log.HEALTH.schedulerFailed(message);
    Log.say(message);
  }

  @Override
  public void schedulerRestarted() {
    String message = "the scheduler has restarted, and the policy is in force again";
    Log.HEALTH.schedulerRestarted(message);
    Log.say(message);
  }
}
