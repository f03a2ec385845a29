package sluice.agent.shape;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Chains;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Timers;
import sluice.enforcement.thread.Daemons;

/**
 * The few threads that run shapers, most important first. They bound the memory that shaping takes,
 * and let a message go on when a shaper is stuck. They exist only while there is work.
 */
public final class Workshop {
  private static final int THREADS = Chains.THREADS;
  private static final int PATIENCE_SECONDS = 5;

  private static final AtomicLong ARRIVALS = new AtomicLong();

  /** The threads that are still at a job which was given up. */
  private static final AtomicInteger STUCK = new AtomicInteger();

  private static final ThreadPoolExecutor POOL =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          PATIENCE_SECONDS,
          SECONDS,
          new PriorityBlockingQueue<>(),
          work -> Daemons.create("shape", work));

  static {
    POOL.allowCoreThreadTimeOut(true);
  }

  private Workshop() {}

  /**
   * Waits for the result.
   *
   * @throws IOException with the reason, if there is none in time
   */
  public static <T> T await(int importance, Callable<T> work) throws IOException {
    try {
      return start(importance, work).get();
    } catch (ExecutionException failure) {
      throw new IOException(Log.reasonOf(failure), failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new IOException("its sender was interrupted", interrupted);
    }
  }

  /** Does not block. The result comes, or fails, within the time limit. */
  static <T> CompletableFuture<T> start(int importance, Callable<T> work) {
    Job<T> job = new Job<>(importance, work);
    try {
      if (STUCK.get() >= THREADS) {
        throw new IllegalStateException("all of the shapers' threads are stuck");
      }
      Future<?> deadline = Timers.cancellable(SECONDS.toMillis(PATIENCE_SECONDS), job::giveUp);
      Future<?> unused = job.result.whenComplete((result, failure) -> deadline.cancel(false));
      POOL.execute(job);
    } catch (RuntimeException | Error refused) {
      job.result.completeExceptionally(refused);
    }
    return job.result;
  }

  private static final class Job<T> implements Runnable, Comparable<Job<?>> {
    final CompletableFuture<T> result = new CompletableFuture<>();
    private final int importance;
    private final long arrival = ARRIVALS.incrementAndGet();
    private final Callable<T> work;

    /**
     * If ImageIO starts here, it must find the host's plug-ins as it would have on the host's own
     * thread.
     */
    private final @Nullable ClassLoader context = Thread.currentThread().getContextClassLoader();

    private @Nullable Thread worker;
    private boolean givenUp;

    Job(int importance, Callable<T> work) {
      this.importance = importance;
      this.work = work;
    }

    @Override
    public void run() {
      synchronized (this) {
        if (givenUp) {
          return;
        }
        worker = Thread.currentThread();
      }
      Thread.currentThread().setContextClassLoader(context);
      try {
        result.complete(work.call());
      } catch (Throwable failure) {
        result.completeExceptionally(failure);
      } finally {
        Thread.currentThread().setContextClassLoader(Workshop.class.getClassLoader());
        synchronized (this) {
          worker = null;
          STUCK.addAndGet(givenUp ? -1 : 0);
        }
      }
    }

    void giveUp() {
      // First, so that nothing which the interrupted shaper returns or throws counts.
      result.completeExceptionally(
          new IOException("it was not shaped within " + PATIENCE_SECONDS + " s"));
      synchronized (this) {
        givenUp = true;
        if (worker != null) {
          STUCK.incrementAndGet();
          worker.interrupt();
        }
      }
      POOL.remove(this);
    }

    @Override
    public int compareTo(Job<?> other) {
      return importance != other.importance
          ? Integer.compare(other.importance, importance)
          : Long.compare(arrival, other.arrival);
    }
  }
}
