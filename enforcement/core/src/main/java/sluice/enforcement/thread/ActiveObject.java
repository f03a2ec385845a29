package sluice.enforcement.thread;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jctools.queues.atomic.MpscUnboundedAtomicArrayQueue;

/**
 * A bounded lock-free queue with a thread of its own that serves it in order. It retires when it
 * has been idle for a while, and then takes nothing more.
 *
 * <p>An offer counts itself before it queues, and retiring needs a count of zero, so nothing is
 * left behind.
 */
public final class ActiveObject<T> {
  /** Does the work, on the object's thread. Must not throw. */
  public interface Servant<T> {
    void serve(T request);

    /** Called once there is room for another. */
    void served(T request);

    void retired();
  }

  /** The answer to an offer. */
  public enum Answer {
    TAKEN,
    FULL,
    RETIRED
  }

  private static final int RETIRED = -1;
  private static final int CHUNK = 256;

  private final MpscUnboundedAtomicArrayQueue<T> requests =
      new MpscUnboundedAtomicArrayQueue<>(CHUNK);

  /** Those queued and the one in service. */
  private final AtomicInteger count = new AtomicInteger();

  private final Servant<T> servant;
  private final Thread thread;
  private volatile long idleNanos;

  public ActiveObject(String job, long idleNanos, Servant<T> servant) {
    this.servant = servant;
    this.idleNanos = idleNanos;
    this.thread = DaemonThreads.create(job, this::run);
  }

  public void start() {
    thread.start();
  }

  public Answer offer(T request, int capacity) {
    int before;
    do {
      before = count.get();
      if (before == RETIRED || before >= capacity) {
        return before == RETIRED ? Answer.RETIRED : Answer.FULL;
      }
    } while (!count.compareAndSet(before, before + 1));
    requests.offer(request);
    if (before == 0) {
      LockSupport.unpark(thread);
    }
    return Answer.TAKEN;
  }

  public int size() {
    return Math.max(0, count.get());
  }

  public boolean isRetired() {
    return count.get() == RETIRED;
  }

  /** From now on it does not wait for more. */
  public void retireWhenEmpty() {
    idleNanos = 0;
    LockSupport.unpark(thread);
  }

  @SuppressWarnings("ThreadPriorityCheck")
  private void run() {
    long idleSince = System.nanoTime();
    while (true) {
      T request = requests.relaxedPoll();
      if (request != null) {
        servant.serve(request);
        count.decrementAndGet();
        servant.served(request);
        idleSince = System.nanoTime();
      } else if (count.get() > 0) {
        Thread.yield(); // An offer is under way, and may not unpark.
      } else if (System.nanoTime() - idleSince < idleNanos) {
        Thread.interrupted();
        LockSupport.parkNanos(this, idleNanos);
      } else if (count.compareAndSet(0, RETIRED)) {
        servant.retired();
        return;
      }
    }
  }
}
