package sluice.agent.artemis.adapter;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.StampedLock;

/**
 * Estimates when messages reached a broker that records no arrival time but gives them rising ids.
 * It samples the ids, more coarsely the older they are, so an age is accurate to a millisecond or
 * 1%. It has a fixed size and allocates nothing.
 */
public final class ArrivalClock {
  /** The age of a message that was there before the clock. */
  public static final long UNKNOWN = -1;

  private static final long FINEST_NANOS = MILLISECONDS.toNanos(1);
  private static final int SAMPLES = 1024;
  private static final int COARSER_BY = 8;

  /** The coarsest covers three days of unbroken traffic. */
  private static final int SCALES = 7;

  private final Scale[] scales = new Scale[SCALES];
  private final StampedLock lock = new StampedLock();

  /** Two threads can set it back a little, which makes a few messages look younger. */
  private final AtomicLong highest = new AtomicLong(Long.MIN_VALUE);

  private volatile long nextSampleNanos;
  private final long startedNanos;

  public ArrivalClock(long nowNanos) {
    long step = FINEST_NANOS;
    for (int i = 0; i < SCALES; i++, step *= COARSER_BY) {
      scales[i] = new Scale(step);
    }
    startedNanos = nowNanos;
    nextSampleNanos = nowNanos;
  }

  /** Called before the message can be delivered. */
  public void note(long id, long nowNanos) {
    if (id <= highest.get()) {
      return;
    }
    if (nowNanos - nextSampleNanos >= 0) {
      sample(id, nowNanos);
    }
    if (id > highest.get()) {
      highest.lazySet(id);
    }
  }

  public long ageNanos(long id, long nowNanos) {
    if (id > highest.get()) {
      return highest.get() == Long.MIN_VALUE ? UNKNOWN : 0;
    }
    long stamp = lock.tryOptimisticRead();
    long age = lookUp(id, nowNanos);
    if (lock.validate(stamp)) {
      return age;
    }
    stamp = lock.readLock();
    try {
      return lookUp(id, nowNanos);
    } finally {
      lock.unlockRead(stamp);
    }
  }

  /** The least age of a message whose age is unknown. */
  public long uptimeNanos(long nowNanos) {
    return nowNanos - startedNanos;
  }

  private void sample(long id, long nowNanos) {
    long stamp = lock.writeLock();
    try {
      // From just above the last id, since a lower one than this may still be on its way.
      long from = scales[0].taken == 0 ? id : Math.max(scales[0].newestId(), highest.get()) + 1;
      for (Scale scale : scales) {
        scale.offer(from, nowNanos);
      }
      nextSampleNanos = scales[0].newestNanos() + FINEST_NANOS;
    } finally {
      lock.unlockWrite(stamp);
    }
  }

  private long lookUp(long id, long nowNanos) {
    for (Scale scale : scales) {
      int sample = scale.find(id);
      if (sample >= 0) {
        long age = nowNanos - scale.nanos[sample];
        return age < FINEST_NANOS ? 0 : age - scale.stepNanos / 2;
      }
    }
    return UNKNOWN;
  }

  /** A ring of samples: all ids from one up to the next came within a step of its time. */
  private static final class Scale {
    final long stepNanos;
    final long[] ids = new long[SAMPLES];
    final long[] nanos = new long[SAMPLES];
    long taken;

    Scale(long stepNanos) {
      this.stepNanos = stepNanos;
    }

    long newestId() {
      return ids[slot(taken - 1)];
    }

    long newestNanos() {
      return nanos[slot(taken - 1)];
    }

    void offer(long id, long nowNanos) {
      if (taken == 0 || nowNanos - newestNanos() >= stepNanos) {
        ids[slot(taken)] = id;
        nanos[slot(taken)] = nowNanos;
        taken++;
      }
    }

    /** The slot of the last sample at or below the id, or -1. */
    int find(long id) {
      long high = taken - 1;
      long low = Math.max(0, high + 1 - SAMPLES);
      if (high < 0 || id < ids[slot(low)]) {
        return -1;
      }
      while (low < high && id < ids[slot(high)]) {
        long middle = (low + high) >>> 1;
        if (id < ids[slot(middle + 1)]) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      return slot(high);
    }

    private static int slot(long sample) {
      return (int) (sample & (SAMPLES - 1));
    }
  }
}
