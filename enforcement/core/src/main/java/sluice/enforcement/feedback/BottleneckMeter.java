package sluice.enforcement.feedback;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.schedule.Scheduler;
import sluice.policy.model.Rate;

/**
 * Measures a link or capacity whose rate is {@code auto}, from the acknowledgements of the messages
 * that pass it. Each message has a position in the stream of bytes, so an acknowledgement shows how
 * far the stream has come. One that is behind an earlier one tells only of its own consumer, and is
 * left out.
 *
 * <p>Its lock is innermost.
 */
public final class BottleneckMeter {
  /**
   * The starting rate. It is low, since a stored backlog would fill every prefetch before the first
   * acknowledgement.
   */
  public static final double FIRST_RATE = 128_000;

  private static final long TIMED_FOR_NANOS = SECONDS.toNanos(10);

  /**
   * Two packets. A shaper that has been idle passes these at once, so their speed says nothing of
   * its rate.
   */
  private static final int BURST_BYTES = 3000;

  /** The link, or in brackets the capacity. */
  public final String name;

  public final RateLimiter limiter;

  private final Scheduler scheduler;
  private final TrafficSignal trafficSignal;
  private final AtomicLong position = new AtomicLong();
  private volatile long front;
  private volatile double capacity = FIRST_RATE;
  private volatile @Nullable RoundTripSample quickest;
  private volatile boolean timed;
  private volatile boolean unmetDemand;

  private DeliveryRateSample sample = new DeliveryRateSample();
  private long beganNanos;
  private long waitsBefore;
  private long positionBefore;
  private boolean looked;
  private long lookedNanos;
  private long timedNanos;
  private double queueSeconds;
  private int firstConsumer;
  private long firstSentNanos;
  private long busyFrom;
  private long busySentNanos;
  private long busyArrivedNanos;
  private long earlierFrom;
  private long earlierNanos;
  private int earlierConsumer;

  public BottleneckMeter(
      String name,
      Scheduler scheduler,
      TrafficSignal trafficSignal,
      boolean outermost,
      long nowNanos) {
    this.name = name;
    this.scheduler = scheduler;
    this.trafficSignal = trafficSignal;
    this.beganNanos = nowNanos;
    this.timedNanos = nowNanos - TIMED_FOR_NANOS;
    this.limiter =
        new RateLimiter(
            new Rate(Rate.Unit.BYTES, FIRST_RATE, Rate.AUTO.burstNanos),
            outermost,
            trafficSignal,
            nowNanos);
  }

  /** Counts bytes that go through, and returns the position of their end. */
  public long carry(long bytes) {
    long end = position.addAndGet(bytes);
    trafficSignal.run();
    return end;
  }

  /** Notes that {@code fit} would use more bandwidth. */
  public void noteUnmetDemand() {
    unmetDemand = true;
  }

  /** What it is believed to carry, in bytes a second. */
  public double capacity() {
    return capacity;
  }

  /** What has been measured since the last {@link #pace}; null if nothing has happened since. */
  public synchronized @Nullable DeliveryRateSample currentSample(long nowNanos) {
    if (position.get() == positionBefore && !limiter.isContended()) {
      return null;
    }
    if (!looked) {
      looked = true;
      lookedNanos = nowNanos;
    }
    if (timed) {
      timed = false;
      timedNanos = nowNanos;
    }
    DeliveryRateSample copy = sample.copy();
    copy.age = seconds(nowNanos - lookedNanos);
    copy.limited = limiter.waits() != waitsBefore || limiter.isContended();
    copy.unmetDemand = unmetDemand;
    copy.timed = nowNanos - timedNanos < TIMED_FOR_NANOS;
    copy.empty = front == position.get();
    return copy;
  }

  /**
   * Sets the rate and the estimated capacity, and begins the next round of measurement. Only
   * messages sent from now on count in that round.
   */
  public void pace(double rate, double believed, long nowNanos) {
    synchronized (this) {
      capacity = believed;
      looked = false;
      positionBefore = position.get();
      sample = new DeliveryRateSample();
      earlierFrom = 0;
      beganNanos = nowNanos;
      waitsBefore = limiter.waits();
      unmetDemand = false;
    }
    if (Math.abs(rate / limiter.perSecond() - 1) > 1e-6) {
      scheduler.pace(limiter, rate);
    }
  }

  /**
   * The quickest round trip of any consumer, counting this one. A race may keep the second
   * quickest.
   */
  RoundTripSample quickestAfter(double seconds, long bytes) {
    RoundTripSample known = quickest;
    if (known == null || seconds < known.seconds) {
      known = new RoundTripSample(seconds, bytes);
      quickest = known;
    }
    return known;
  }

  /** Notes that a message is being timed. True if nothing is known to be ahead of it. */
  boolean timeFrom(long start) {
    if (!timed) {
      timed = true;
    }
    return front >= start;
  }

  /**
   * Records the acknowledgement of a timed message.
   *
   * @param consumer a number that tells consumers apart
   * @param queue the seconds that the message spent behind others
   */
  synchronized void arrived(TimedMessage timedMessage, int consumer, double queue, long nowNanos) {
    if (timedMessage.end <= front) {
      return;
    }
    front = timedMessage.end;
    double queueBefore = queueSeconds;
    queueSeconds = queue;
    if (timedMessage.sentNanos - beganNanos < 0) {
      arrivedFromEarlier(consumer, queue, nowNanos);
      return;
    }
    double trip = seconds(nowNanos - timedMessage.sentNanos);
    long arrivedNanos =
        timedMessage.sentNanos
            + (long) (1e9 * Math.min(trip, queue + (double) timedMessage.bytes / capacity));
    boolean first = sample.samples++ == 0;
    if (first) {
      firstConsumer = consumer;
      firstSentNanos = timedMessage.sentNanos;
    }
    if (first || timedMessage.alone) {
      busyFrom = timedMessage.end;
      busySentNanos = timedMessage.sentNanos;
      busyArrivedNanos = arrivedNanos;
    }
    sample.lone = first || (sample.lone && consumer == firstConsumer);
    sample.span = seconds(timedMessage.sentNanos - firstSentNanos);
    sample.queue = first ? queue : Math.min(sample.queue, queue);
    sample.lateQueue = first ? queue : Math.min(queueBefore, queue);
    sample.rising = !first && queue > queueBefore;
    sample.roundTrip = trip - queue;
    sample.sampledBytes += (double) timedMessage.bytes;
    if (timedMessage.alone) {
      sample.proven = Math.max(sample.proven, (double) (timedMessage.bytes - BURST_BYTES) / trip);
    }
    sample.bytes = (double) (timedMessage.end - busyFrom);
    sample.leaving = seconds(timedMessage.sentNanos - busySentNanos);
    sample.arriving = seconds(arrivedNanos - busyArrivedNanos);
  }

  private void arrivedFromEarlier(int consumer, double queue, long nowNanos) {
    if (earlierFrom == 0) {
      earlierFrom = front;
      earlierNanos = nowNanos;
      earlierConsumer = consumer;
      sample.earlierLone = true;
    }
    sample.earlierLone &= consumer == earlierConsumer;
    sample.earlierQueue = queue;
    sample.earlierBytes = (double) (front - earlierFrom);
    sample.earlierSeconds = seconds(nowNanos - earlierNanos);
  }

  static double seconds(long nanos) {
    return (double) nanos / 1e9;
  }
}
