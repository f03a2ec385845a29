package sluice.enforcement.feedback;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Times some of one consumer's messages from dispatch to acknowledgement. What a round trip takes
 * beyond that consumer's best was spent behind other traffic.
 *
 * <p>The newest message is always among them, because a consumer that acknowledges in batches is
 * prompt only about that one. Its lock comes before the bottleneck's.
 */
public final class RoundTripTimer {
  private static final int MOST_TIMED = 8;

  /** The provider's count and the acknowledgements race, so one disagreement means nothing. */
  private static final int DISAGREEMENTS = 3;

  /** On a link this fast, timing every message would cost more than it tells. */
  private static final double FAST_BYTES_PER_SECOND = 8e6;

  private static final long FAST_GAP_NANOS = MILLISECONDS.toNanos(1);

  private final TimedMessage[] timedMessages = new TimedMessage[MOST_TIMED];
  private volatile @Nullable BottleneckMeter bottleneck;
  private int oldest;
  private int count;
  private final AtomicLong sent = new AtomicLong();
  private final AtomicLong acknowledged = new AtomicLong();

  /** The ordinal of the oldest timed message. */
  private volatile long awaited = Long.MAX_VALUE;

  private volatile long timedNanos;

  private long drift;
  private int disagreements;

  /** The best trip in seconds, or 0; the size of that message; and the part that its size took. */
  private double best;

  private long bestBytes;
  private double bestOnWire;

  /**
   * Whether the best trip is another consumer's, since this one has never had the link to itself.
   */
  private boolean borrowed;

  public RoundTripTimer() {
    Arrays.setAll(timedMessages, unused -> new TimedMessage());
  }

  /**
   * Whether the message goes with the one that was timed just before. If so, it has been counted.
   * Takes no lock.
   */
  public boolean skips(BottleneckMeter through, long nowNanos) {
    boolean skips =
        nowNanos - timedNanos < FAST_GAP_NANOS
            && bottleneck == through
            && through.capacity() > FAST_BYTES_PER_SECOND;
    if (skips) {
      sent.incrementAndGet();
    }
    return skips;
  }

  /**
   * Notes any other message that has passed the gate.
   *
   * @param end what {@link BottleneckMeter#carry} gave for it
   * @param inFlight how many the provider has out before it
   */
  public synchronized void sent(
      BottleneckMeter through, long bytes, long end, int inFlight, long nowNanos) {
    long off = sent.get() - acknowledged.get() - inFlight;
    disagreements = off == 0 ? 0 : off == drift ? disagreements + 1 : 1;
    drift = off;
    if (bottleneck != through || disagreements == DISAGREEMENTS) {
      best = bottleneck == through ? best : 0;
      bottleneck = through;
      sent.set(acknowledged.get() + inFlight);
      count = 0;
      disagreements = 0;
    }
    long ordinal = sent.incrementAndGet();
    if (count > 0 && count < MOST_TIMED) {
      newest().lastOrdinal = ordinal - 1;
    }
    count = Math.min(MOST_TIMED, count + 1);
    newest().ordinal = ordinal;
    newest().lastOrdinal = Long.MAX_VALUE;
    awaited = timedMessages[oldest].ordinal;
    timedNanos = nowNanos;
    note(through, bytes, end, nowNanos);
  }

  /** As {@link #sent}, for a further piece of the newest message, which is timed from its last. */
  public synchronized void sentPart(BottleneckMeter through, long bytes, long end, long nowNanos) {
    if (count > 0 && bottleneck == through && newest().ordinal == sent.get()) {
      note(through, bytes, end, nowNanos);
    }
  }

  public void acknowledged(int messages, LongSupplier clock) {
    long total = acknowledged.addAndGet(messages);
    if (total >= awaited) {
      takeSample(total, clock);
    }
  }

  private synchronized void takeSample(long total, LongSupplier clock) {
    TimedMessage last = null;
    for (; count > 0 && timedMessages[oldest].ordinal <= total; count--) {
      last = timedMessages[oldest];
      oldest = (oldest + 1) % MOST_TIMED;
    }
    awaited = count > 0 ? timedMessages[oldest].ordinal : Long.MAX_VALUE;
    BottleneckMeter through = bottleneck;
    if (through != null && last != null && total <= last.lastOrdinal && drift == 0) {
      long now = clock.getAsLong();
      double trip = BottleneckMeter.seconds(now - last.sentNanos);
      if (trip > 0) {
        through.arrived(last, System.identityHashCode(this), queueOf(last, trip, through), now);
      }
    }
  }

  private TimedMessage newest() {
    return timedMessages[(oldest + count - 1) % MOST_TIMED];
  }

  private void note(BottleneckMeter through, long bytes, long end, long nowNanos) {
    TimedMessage timed = newest();
    timed.sentNanos = nowNanos;
    timed.bytes = bytes;
    timed.end = end;
    timed.alone = through.timeFrom(end - bytes);
  }

  private double queueOf(TimedMessage timed, double trip, BottleneckMeter through) {
    double onWire = (double) timed.bytes / through.capacity();
    RoundTripSample quickest = through.quickestAfter(trip, timed.bytes);
    if (best == 0 && !timed.alone) {
      // A new consumer would mistake a standing queue for the path's own delay, and so hide the
      // queue.
      borrowed = true;
      takeAsBest(quickest.seconds, quickest.bytes);
    } else if (best == 0 || trip < best || (borrowed && timed.alone)) {
      borrowed &= !timed.alone;
      takeAsBest(trip, timed.bytes);
    }
    bestOnWire = Math.min(bestOnWire, (double) bestBytes / through.capacity());
    return timed.alone ? 0 : Math.max(0, trip - best - Math.max(0, onWire - bestOnWire));
  }

  private void takeAsBest(double trip, long bytes) {
    best = trip;
    bestBytes = bytes;
    bestOnWire = trip;
  }
}
