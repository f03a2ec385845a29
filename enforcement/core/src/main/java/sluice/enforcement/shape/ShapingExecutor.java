package sluice.enforcement.shape;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.thread.DaemonThreads;
import sluice.enforcement.thread.Timers;
import sluice.shaping.ShaperChain;
import sluice.spi.host.Log;

/**
 * A small thread pool that runs shapers, for the most important message first. It bounds the memory
 * that shaping takes, and lets a message go on when a shaper is stuck. Its threads exist only while
 * there is work.
 */
public final class ShapingExecutor {
  /** How many chains may run at once. */
  public static final int THREADS =
      Math.max(2, Math.min(4, Runtime.getRuntime().availableProcessors() / 2));

  private static final int TIMEOUT_SECONDS = 5;

  private final AtomicLong arrivals = new AtomicLong();

  /** Past this many, stuck threads are no longer replaced. */
  private static final int MOST_STUCK = 64;

  /** How many threads still run a job that has timed out, by the name of its chain. */
  private final Map<String, Integer> stuck = new HashMap<>();

  private int allStuck;

  private final Timers timers;
  private final ThreadPoolExecutor pool =
      new ThreadPoolExecutor(
          THREADS,
          THREADS,
          TIMEOUT_SECONDS,
          SECONDS,
          new PriorityBlockingQueue<>(),
          work -> DaemonThreads.create("shape", work));

  ShapingExecutor(Timers timers) {
    this.timers = timers;
    pool.allowCoreThreadTimeOut(true);
  }

  /**
   * Runs the work on the pool and waits for the result.
   *
   * @throws IOException with the reason, if there is no result in time
   */
  public <T> T await(int importance, ShaperChain chain, Callable<T> work) throws IOException {
    try {
      return start(importance, chain, work).get();
    } catch (ExecutionException failure) {
      throw new IOException(Log.reasonOf(failure), failure);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      throw new IOException("its sender was interrupted", interrupted);
    }
  }

  /**
   * Starts the work without blocking. The result comes, or fails, within the time limit.
   *
   * <p>For a chain that removes content, time spent waiting for a thread does not count toward that
   * limit, so that load alone does not fail it.
   */
  <T> CompletableFuture<T> start(int importance, ShaperChain chain, Callable<T> work) {
    Job<T> job = new Job<>(importance, chain, work);
    try {
      if (isStuck(job.chain)) {
        job.refuse();
        return job.result;
      }
      job.checkAfter(SECONDS.toNanos(TIMEOUT_SECONDS));
      pool.execute(job);
    } catch (RuntimeException | Error refused) {
      job.result.completeExceptionally(refused);
    }
    return job.result;
  }

  /** Whether the failure is a timeout or a lack of threads, and so may not happen again. */
  static boolean isTemporary(Throwable failure) {
    return failure instanceof TimeoutException;
  }

  private synchronized boolean isStuck(String chain) {
    return stuck.getOrDefault(chain, 0) >= THREADS || allStuck >= MOST_STUCK + THREADS;
  }

  /**
   * Counts a thread as stuck or as free again. A stuck one is replaced, so that one chain's fault
   * does not fail the others.
   */
  private synchronized void countStuck(String chain, int change) {
    stuck.compute(
        chain,
        (name, before) -> {
          int after = (before == null ? 0 : before) + change;
          return after == 0 ? null : after;
        });
    allStuck += change;
    int threads = THREADS + Math.min(allStuck, MOST_STUCK);
    if (change > 0) {
      pool.setMaximumPoolSize(threads);
    }
    pool.setCorePoolSize(threads);
    pool.setMaximumPoolSize(threads);
  }

  private final class Job<T> implements Runnable, Comparable<Job<?>> {
    final CompletableFuture<T> result = new CompletableFuture<>();
    private final int importance;
    private final long arrival = arrivals.incrementAndGet();
    private final String chain;
    private final boolean excludesQueueTime;
    private final Callable<T> work;

    /**
     * The caller's context class loader. If ImageIO starts here, it must find the host's plug-ins
     * as it would have on the host's own thread.
     */
    private final @Nullable ClassLoader context = Thread.currentThread().getContextClassLoader();

    private @Nullable Thread worker;
    private boolean givenUp;
    private long startedNanos;

    Job(int importance, ShaperChain chain, Callable<T> work) {
      this.chain = chain.name();
      this.excludesQueueTime = chain.removes();
      this.importance = importance;
      this.work = work;
    }

    @Override
    public void run() {
      if (isStuck(chain)) {
        refuse();
        return;
      }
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
        Thread.currentThread().setContextClassLoader(ShapingExecutor.class.getClassLoader());
        synchronized (this) {
          worker = null;
          if (givenUp) {
            countStuck(chain, -1);
          }
        }
      }
    }

    void refuse() {
      result.completeExceptionally(new TimeoutException("all of its shapers' threads are stuck"));
    }

    void checkAfter(long nanos) {
      Future<?> deadline = timers.cancellable(NANOSECONDS.toMillis(nanos) + 1, this::check);
      Future<?> unused = result.whenComplete((made, failure) -> deadline.cancel(false));
    }

    private void check() {
      long left = excludesQueueTime ? nanosLeft() : 0;
      if (left > 0) {
        checkAfter(left);
      } else {
        giveUp();
      }
    }

    private synchronized long nanosLeft() {
      long limit = SECONDS.toNanos(TIMEOUT_SECONDS);
      if (worker != null) {
        return limit - (System.nanoTime() - startedNanos);
      }
      return isStuck(chain) ? 0 : limit;
    }

    private void giveUp() {
      // First, so that nothing which the interrupted shaper returns or throws counts.
      result.completeExceptionally(
          new TimeoutException("it was not shaped within " + TIMEOUT_SECONDS + " s"));
      synchronized (this) {
        givenUp = true;
        if (worker != null) {
          countStuck(chain, 1);
          worker.interrupt();
        }
      }
      pool.remove(this);
    }

    @Override
    public int compareTo(Job<?> other) {
      return importance != other.importance
          ? Integer.compare(other.importance, importance)
          : Long.compare(arrival, other.arrival);
    }
  }
}
