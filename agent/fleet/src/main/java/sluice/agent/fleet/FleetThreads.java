package sluice.agent.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.thread.DaemonThreads;

/**
 * Creates thread pools for a fleet's blocking work. Their threads exist only while there is work.
 */
public final class FleetThreads {
  private FleetThreads() {}

  /**
   * A pool in which each task gets a thread at once. A caller keeps at most one task under way for
   * each connection.
   */
  public static ExecutorService eachAtOnce(String job, @Nullable ClassLoader context) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        5,
        SECONDS,
        new SynchronousQueue<>(),
        work -> thread(job, work, context));
  }

  /** A pool of at most so many threads. Further tasks wait. */
  static ExecutorService atMost(int threads, String job) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            5,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> thread(job, work, null));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static Thread thread(String job, Runnable work, @Nullable ClassLoader context) {
    Thread thread = DaemonThreads.create(job, work);
    if (context != null) {
      thread.setContextClassLoader(context);
    }
    return thread;
  }
}
