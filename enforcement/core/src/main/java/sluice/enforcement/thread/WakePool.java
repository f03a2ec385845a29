package sluice.enforcement.thread;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The threads that run a provider's code for Sluice. There are two, and more only while those are
 * stuck, as on the socket of a frozen consumer.
 */
public final class WakePool implements Executor {
  private static final int USUAL_THREADS = 2;
  private static final int MAX_THREADS = 256;
  private static final long STUCK_NANOS = MILLISECONDS.toNanos(20);

  private final AtomicLong started = new AtomicLong();
  private final ThreadPoolExecutor threads;
  private final AtomicInteger unfinished = new AtomicInteger();
  private final Runnable signal;

  /** Whether the last step asked for another, so that no signal is needed. */
  private volatile boolean watched;

  private long startedAtLastLook = -1;
  private long lastProgressNanos;

  /**
   * Makes the pool.
   *
   * @param signal asks for a call of {@link #step}; it must not block
   */
  public WakePool(String job, Runnable signal) {
    this.signal = signal;
    threads =
        new ThreadPoolExecutor(
            USUAL_THREADS,
            USUAL_THREADS,
            2,
            SECONDS,
            new LinkedBlockingQueue<>(),
            work -> DaemonThreads.create(job, work));
    threads.setMaximumPoolSize(MAX_THREADS); // Only step() grows the pool, by its core size.
  }

  /** Keeps the usual threads ready, so that the first wake does not wait for one. */
  public void keepWarm() {
    threads.allowCoreThreadTimeOut(false);
    threads.prestartAllCoreThreads();
  }

  /** Lets idle threads end. */
  public void rest() {
    threads.allowCoreThreadTimeOut(true);
  }

  @Override
  public void execute(Runnable work) {
    unfinished.incrementAndGet();
    threads.execute(
        () -> {
          started.incrementAndGet();
          try {
            work.run();
          } finally {
            unfinished.decrementAndGet();
          }
        });
    if (unfinished.get() > USUAL_THREADS && !watched) {
      signal.run();
    }
  }

  /**
   * Adds a thread if work waits and none has started for a while; always from the same thread.
   *
   * @return the nanoseconds until it wants to look again, or {@link Long#MAX_VALUE}
   */
  public long step(long nowNanos) {
    watched = false; // Before the look at the queue, so that work which it misses gives a signal.
    if (threads.getQueue().isEmpty()) {
      startedAtLastLook = -1;
      if (threads.getCorePoolSize() > USUAL_THREADS) {
        threads.setCorePoolSize(
            Math.min(threads.getCorePoolSize(), threads.getActiveCount() + USUAL_THREADS));
      }
      return Long.MAX_VALUE;
    }
    watched = true;
    long startedNow = started.get();
    if (startedNow != startedAtLastLook) {
      startedAtLastLook = startedNow;
      lastProgressNanos = nowNanos;
    } else if (nowNanos - lastProgressNanos >= STUCK_NANOS) {
      threads.setCorePoolSize(Math.min(MAX_THREADS, threads.getCorePoolSize() + 1));
      lastProgressNanos = nowNanos;
    }
    return STUCK_NANOS;
  }
}
