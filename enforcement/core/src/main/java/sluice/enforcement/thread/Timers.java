package sluice.enforcement.thread;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;

/** Runs short actions later, on a thread that exists only while some are due. */
public final class Timers {
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(1, work -> DaemonThreads.create("timer", work));

  public Timers() {
    thread.setKeepAliveTime(5, SECONDS);
    thread.allowCoreThreadTimeOut(true);
    thread.setRemoveOnCancelPolicy(true);
  }

  public void after(long millis, Runnable action) {
    Future<?> unused = cancellable(millis, action);
  }

  public Future<?> cancellable(long millis, Runnable action) {
    return thread.schedule(action, millis, MILLISECONDS);
  }
}
