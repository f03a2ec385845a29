package sluice.enforcement.feedback;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Stage;
import sluice.policy.model.Rate;

/**
 * A pipe whose rate is to be found. Each message has a position in the stream of its bytes, so an
 * acknowledgement shows how far the stream has come. One that is behind an earlier one tells only
 * of its own consumer, and is left out.
 *
 * <p>Its lock is innermost.
 */
public final class Bottleneck {
  /** Low, since a stored backlog would fill every prefetch before the first acknowledgement. */
  public static final double FIRST_RATE = 128_000;

  private static final long TIMED_FOR_NANOS = SECONDS.toNanos(10);

  /** The link, or in brackets the capacity. */
  public final String name;

  public final Stage stage;

  private final Scheduler scheduler;
  private final Stir stir;
  private final AtomicLong position = new AtomicLong();
  private volatile long front;
  private volatile double capacity = FIRST_RATE;
  private volatile @Nullable Trip quickest;
  private volatile boolean timed;
  private volatile boolean pinched;

  private Round round = new Round();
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

  public Bottleneck(String name, Scheduler scheduler, Stir stir, boolean outermost, long nowNanos) {
    this.name = name;
    this.scheduler = scheduler;
    this.stir = stir;
    this.beganNanos = nowNanos;
    this.timedNanos = nowNanos - TIMED_FOR_NANOS;
    this.stage =
        new Stage(
            new Rate(Rate.Unit.BYTES, FIRST_RATE, Rate.AUTO.burstNanos), outermost, stir, nowNanos);
  }

  /** Counts bytes that go through, and returns the position of their end. */
  public long carry(long bytes) {
    long end = position.addAndGet(bytes);
    stir.run();
    return end;
  }

  /** Hears that {@code fit} would use more. */
  public void pinch() {
    pinched = true;
  }

  /** What it is believed to carry, in bytes a second. */
  public double capacity() {
    return capacity;
  }

  /** The round so far; null if nothing has happened in it. */
  public synchronized @Nullable Round look(long nowNanos) {
    if (position.get() == positionBefore && !stage.isContended()) {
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
    Round copy = round.copy();
    copy.age = seconds(nowNanos - lookedNanos);
    copy.limited = stage.waits() != waitsBefore || stage.isContended();
    copy.pinched = pinched;
    copy.timed = nowNanos - timedNanos < TIMED_FOR_NANOS;
    copy.empty = front == position.get();
    return copy;
  }

  /**
   * Puts a decision in force, and begins the next round. Only messages sent from now on count in
   * that.
   */
  public void pace(double rate, double believed, long nowNanos) {
    synchronized (this) {
      capacity = believed;
      looked = false;
      positionBefore = position.get();
      round = new Round();
      earlierFrom = 0;
      beganNanos = nowNanos;
      waitsBefore = stage.waits();
      pinched = false;
    }
    if (Math.abs(rate / stage.perSecond() - 1) > 1e-6) {
      scheduler.pace(stage, rate);
    }
  }

  /**
   * The quickest trip of any consumer's, counting this one. A race may keep the second quickest.
   */
  Trip quickestAfter(double seconds, long bytes) {
    Trip known = quickest;
    if (known == null || seconds < known.seconds) {
      known = new Trip(seconds, bytes);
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

  /** Takes what tells consumers apart, and the seconds that the message spent behind others. */
  synchronized void arrived(Mark mark, int consumer, double queue, long nowNanos) {
    if (mark.end <= front) {
      return;
    }
    front = mark.end;
    double queueBefore = queueSeconds;
    queueSeconds = queue;
    if (mark.sentNanos - beganNanos < 0) {
      arrivedFromEarlier(consumer, queue, nowNanos);
      return;
    }
    double trip = seconds(nowNanos - mark.sentNanos);
    long arrivedNanos =
        mark.sentNanos + (long) (1e9 * Math.min(trip, queue + (double) mark.bytes / capacity));
    boolean first = round.samples++ == 0;
    if (first) {
      firstConsumer = consumer;
      firstSentNanos = mark.sentNanos;
    }
    if (first || mark.alone) {
      busyFrom = mark.end;
      busySentNanos = mark.sentNanos;
      busyArrivedNanos = arrivedNanos;
    }
    round.lone = first || (round.lone && consumer == firstConsumer);
    round.span = seconds(mark.sentNanos - firstSentNanos);
    round.queue = first ? queue : Math.min(round.queue, queue);
    round.lateQueue = first ? queue : Math.min(queueBefore, queue);
    round.rising = !first && queue > queueBefore;
    round.roundTrip = trip - queue;
    round.sampledBytes += (double) mark.bytes;
    round.proven = Math.max(round.proven, mark.alone ? (double) mark.bytes / trip : 0);
    round.bytes = (double) (mark.end - busyFrom);
    round.leaving = seconds(mark.sentNanos - busySentNanos);
    round.arriving = seconds(arrivedNanos - busyArrivedNanos);
  }

  private void arrivedFromEarlier(int consumer, double queue, long nowNanos) {
    if (earlierFrom == 0) {
      earlierFrom = front;
      earlierNanos = nowNanos;
      earlierConsumer = consumer;
      round.earlierLone = true;
    }
    round.earlierLone &= consumer == earlierConsumer;
    round.earlierQueue = queue;
    round.earlierBytes = (double) (front - earlierFrom);
    round.earlierSeconds = seconds(nowNanos - earlierNanos);
  }

  static double seconds(long nanos) {
    return (double) nanos / 1e9;
  }
}
