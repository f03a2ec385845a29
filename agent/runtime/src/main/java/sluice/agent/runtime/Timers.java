package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import sluice.enforcement.thread.DaemonThreads;

/** Runs short actions later, on a thread that exists only while some are due. */
public final class Timers {
  private static final ScheduledThreadPoolExecutor THREAD =
      new ScheduledThreadPoolExecutor(1, work -> DaemonThreads.create("timer", work));

  static {
    THREAD.setKeepAliveTime(5, SECONDS);
    THREAD.allowCoreThreadTimeOut(true);
    THREAD.setRemoveOnCancelPolicy(true);
  }

  private Timers() {}

  public static void after(long millis, Runnable action) {
    Future<?> unused = cancellable(millis, action);
  }

  public static Future<?> cancellable(long millis, Runnable action) {
    return THREAD.schedule(action, millis, MILLISECONDS);
  }
}
