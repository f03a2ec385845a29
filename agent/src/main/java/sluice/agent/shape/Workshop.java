package sluice.agent.shape;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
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
  public static <T> T await(int importance, boolean waitsItsTurn, Callable<T> work)
      throws IOException {
    try {
      return start(importance, waitsItsTurn, work).get();
    } catch (ExecutionException failure) {
      throw new IOException(Log.reasonOf(failure), failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new IOException("its sender was interrupted", interrupted);
    }
  }

  /**
   * Does not block. The result comes, or fails, within the time limit.
   *
   * @param waitsItsTurn whether the time in which the threads do other jobs is left out of that
   *     limit, so that load alone does not fail it
   */
  static <T> CompletableFuture<T> start(int importance, boolean waitsItsTurn, Callable<T> work) {
    Job<T> job = new Job<>(importance, waitsItsTurn, work);
    try {
      if (STUCK.get() >= THREADS) {
        throw new IllegalStateException("all of the shapers' threads are stuck");
      }
      job.checkAfter(SECONDS.toNanos(PATIENCE_SECONDS));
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
    private final boolean waitsItsTurn;
    private final Callable<T> work;

    /**
     * If ImageIO starts here, it must find the host's plug-ins as it would have on the host's own
     * thread.
     */
    private final @Nullable ClassLoader context = Thread.currentThread().getContextClassLoader();

    private @Nullable Thread worker;
    private boolean givenUp;
    private long startedNanos;

    Job(int importance, boolean waitsItsTurn, Callable<T> work) {
      this.waitsItsTurn = waitsItsTurn;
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
        startedNanos = System.nanoTime();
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

    void checkAfter(long nanos) {
      Future<?> deadline = Timers.cancellable(NANOSECONDS.toMillis(nanos) + 1, this::check);
      Future<?> unused = result.whenComplete((made, failure) -> deadline.cancel(false));
    }

    private void check() {
      long left = waitsItsTurn ? nanosLeft() : 0;
      if (left > 0) {
        checkAfter(left);
      } else {
        giveUp();
      }
    }

    private synchronized long nanosLeft() {
      long limit = SECONDS.toNanos(PATIENCE_SECONDS);
      if (worker != null) {
        return limit - (System.nanoTime() - startedNanos);
      }
      return STUCK.get() < THREADS ? limit : 0;
    }

    private void giveUp() {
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
