package sluice.controller.law;

import sluice.enforcement.feedback.DeliveryRateSample;

/**
 * The control law for {@code dispatch: auto}: it finds a link's bandwidth, and keeps the queue in
 * the network short. While messages wait and round trips show no queue, it raises the rate by
 * growing steps. Once a queue shows, the delivery rate is the link's bandwidth: it slows down to
 * drain the queue, and starts again from just below that. A round is the time from one decision to
 * the next.
 *
 * <p>A delay that halving the rate does not shorten is not a queue, and is allowed for from then
 * on. Immutable.
 */
public final class PacingLaw {
  private static final double LEAST_RATE = 1000;
  private static final double MOST_RATE = 1e11;

  /** The queueing delay that is tolerated, in seconds. */
  private static final double TOLERANCE = 0.006;

  /**
   * The tolerance at very high rates. There the hosts themselves are the bottleneck, and they pause
   * for longer than the usual tolerance.
   */
  private static final double FLAT_OUT_TOLERANCE = 0.05;

  private static final double FLAT_OUT_MESSAGES = 20_000;
  private static final double FLAT_OUT_BYTES = 125e6;

  /**
   * The tolerance with a single consumer. Its own backlog looks like a queue in the network, and
   * must never run out.
   */
  private static final double LONE_TOLERANCE = 0.2;

  private static final int LONE_MESSAGES = 3;
  private static final int SAMPLES = 3;
  private static final double SPAN = 0.05;
  private static final double FIRST_SPAN = 0.015;
  private static final double SHORTEST_BURST = 0.03;
  private static final double PATIENCE = 2;
  private static final double FIRST_STEP = 0.01;
  private static final double STEP_GROWTH = 1.25;
  private static final double LARGEST_STEP = 0.3;
  private static final double CRUISE = 0.93;
  private static final double DEEPEST_CUT = 0.5;
  private static final double SHORTEST_DRAIN = 0.2;

  /**
   * One round lowers the estimate at most to this fraction of the last rate that showed no queue,
   * since it may have met a pause of the hosts.
   */
  private static final double UNCONFIRMED_FALL = 0.8;

  private static final double SLACK_HALF_LIFE = 15;

  private double rate;
  private double capacity;
  private String reason = "";

  /** Until the first queue, each round doubles the rate. */
  private double step = 1;

  private double slack;
  private double lastTrip;

  /** The rate at which the queue that is being drained formed; 0 outside a drain. */
  private double queuedRate;

  /** The last rate that showed no queue before the present drain. */
  private double unqueuedRate;

  /**
   * The round trip of the consumers that showed the latest queue. If a much quicker consumer
   * appears, that queue may have been only their own backlog.
   */
  private double queuedTrip;

  /** Whether the rate was doubled for such a consumer since the latest queue. */
  private boolean doubled;

  /**
   * The rate at which such a doubling met a queue. It is not tried again near that rate: a shaper
   * that passes bursts makes any short message look quick.
   */
  private double doubledUpTo = Double.POSITIVE_INFINITY;

  private boolean deep;
  private double drainedBytes;
  private double drainedSeconds;

  public PacingLaw(double firstRate) {
    rate = firstRate;
    capacity = firstRate;
  }

  /** The rate to send at, in bytes a second. */
  public double rate() {
    return rate;
  }

  public double capacity() {
    return capacity;
  }

  /** Why the rate last changed. */
  public String reason() {
    return reason;
  }

  /**
   * Returns the state after this round, or this same object if the round has too little data yet.
   */
  public PacingLaw after(DeliveryRateSample sample) {
    if (!isOver(sample)) {
      return this;
    }
    PacingLaw next = copy();
    next.decide(sample);
    next.rate = Math.max(LEAST_RATE, Math.min(MOST_RATE, next.rate));
    next.capacity = Math.max(LEAST_RATE, Math.min(MOST_RATE, next.capacity));
    return next;
  }

  private boolean isOver(DeliveryRateSample sample) {
    if (isBackedUp(sample)) {
      // One consumer's backlog may be its own, so its samples are awaited.
      return !sample.earlierLone && sample.earlierBytes / sample.earlierSeconds < rate;
    }
    return !sample.timed
        || sample.age > Math.max(PATIENCE, 4 * lastTrip)
        || (sample.samples > 0 && sample.empty)
        || (sample.samples >= SAMPLES && sample.span >= (step == 1 ? FIRST_SPAN : SPAN));
  }

  /** Whether the round's messages are stuck behind a long queue of earlier ones. */
  private boolean isBackedUp(DeliveryRateSample sample) {
    return sample.samples == 0
        && sample.earlierSeconds > Math.max(SHORTEST_DRAIN, sample.age / 4)
        && sample.earlierQueue > slack + LONE_TOLERANCE;
  }

  private void decide(DeliveryRateSample sample) {
    slack *= Math.pow(0.5, sample.age / SLACK_HALF_LIFE);
    if (sample.samples == 0) {
      if (isBackedUp(sample)) {
        lastTrip = sample.earlierQueue;
        unqueuedRate = queuedRate > 0 ? unqueuedRate : Math.min(rate, capacity);
        queuedRate = Math.max(queuedRate, rate);
        queuedTrip = Double.POSITIVE_INFINITY;
        deep = false;
        drainedBytes = sample.earlierBytes;
        drainedSeconds = sample.earlierSeconds;
        capacity = drainedBytes / drainedSeconds;
        rate = DEEPEST_CUT * capacity;
        reason = "the queue is longer than a round";
      } else if (sample.limited) {
        queuedRate = 0;
        grow(1, "no acknowledgement shows how fast the link is");
      }
      return;
    }
    lastTrip = sample.roundTrip + sample.lateQueue;
    double tolerance = tolerance(sample);
    double late = sample.lateQueue - slack;
    boolean fills = sample.hasRates() && sample.deliveryRate() < 0.9 * sample.sendRate();
    if (queuedRate > 0) {
      drain(sample, late - tolerance / 2);
    } else if (sample.queue - slack > tolerance
        && sample.hasRates()
        && (sample.limited || fills)
        && !hasDrained(sample)) {
      startDraining(sample, late - tolerance / 2);
    } else if ((sample.empty || sample.rising)
        && fills
        && late > 2 * tolerance
        && sample.arriving > SHORTEST_BURST) {
      capacity = estimateAtQueue(sample);
      noteQueue();
      cruise("a burst has queued");
    } else if (sample.empty && sample.sampledBytes / rate > PATIENCE && sample.proven > rate) {
      grow(sample.proven / rate - 1, "a large message has arrived long before its time was up");
    } else if (late > tolerance / 2) {
      step = Math.max(FIRST_STEP, Math.min(LARGEST_STEP, step) / 2);
    } else if (sample.limited && showsAQuickerConsumer(sample)) {
      doubled = true;
      grow(1, "the rate was that of slow consumers");
    } else if (sample.limited) {
      grow(step, "messages wait, and there is no queue");
      step = step == 1 ? 1 : Math.min(LARGEST_STEP, step * STEP_GROWTH);
    } else if (sample.unmetDemand) {
      grow(
          sample.proven > rate * (1 + LARGEST_STEP) ? LARGEST_STEP : FIRST_STEP,
          "fit would use more, and there is no queue");
    }
  }

  /**
   * Whether a queue has emptied by itself. That happens when small messages are let through just
   * after a large one, and wait behind it in the network.
   */
  private static boolean hasDrained(DeliveryRateSample sample) {
    return sample.empty && sample.deliveryRate() > sample.sendRate();
  }

  private double tolerance(DeliveryRateSample sample) {
    if (sample.lone) {
      return Math.max(
          LONE_TOLERANCE, LONE_MESSAGES * sample.span / Math.max(1, sample.samples - 1));
    }
    double busy =
        Math.max(
            rate / FLAT_OUT_BYTES, rate * sample.samples / sample.sampledBytes / FLAT_OUT_MESSAGES);
    return Math.max(TOLERANCE, FLAT_OUT_TOLERANCE * Math.min(1, busy));
  }

  private void grow(double by, String why) {
    capacity = Math.max(capacity, rate);
    rate *= 1 + by;
    reason = why;
  }

  private boolean showsAQuickerConsumer(DeliveryRateSample sample) {
    return sample.roundTrip < queuedTrip / 2 && sample.proven > 2 * rate && rate < doubledUpTo / 8;
  }

  private void noteQueue() {
    doubledUpTo = doubled ? rate : doubledUpTo;
    doubled = false;
  }

  private void startDraining(DeliveryRateSample sample, double excess) {
    noteQueue();
    queuedRate = rate;
    unqueuedRate = Math.min(rate, capacity);
    capacity = estimateAtQueue(sample);
    deep = false;
    queuedTrip = sample.lone ? Double.POSITIVE_INFINITY : sample.roundTrip;
    drainedBytes = 0;
    drainedSeconds = 0;
    cut(sample, excess);
  }

  private double estimateAtQueue(DeliveryRateSample sample) {
    double least = UNCONFIRMED_FALL * Math.min(capacity, sample.sendRate());
    return Math.min(rate, Math.max(sample.deliveryRate(), least));
  }

  private void drain(DeliveryRateSample sample, double excess) {
    if (excess <= 0) {
      cruise("the queue has drained");
      return;
    }
    if (!sample.hasRates()) {
      return;
    }
    double falls = sample.deliveryRate() / sample.sendRate();
    if (deep && Math.abs(falls - 1) < 0.1) {
      slack = 1.25 * sample.lateQueue;
      rate = unqueuedRate;
      capacity = unqueuedRate;
      step = FIRST_STEP;
      queuedRate = 0;
      reason = "sending less does not shorten the delay";
      return;
    }
    deep = falls < 1.03;
    if (sample.queue > slack) {
      drainedBytes += sample.bytes;
      drainedSeconds += sample.arriving;
      capacity = Math.min(queuedRate, drainedBytes / drainedSeconds);
    }
    cut(sample, excess);
  }

  private void cut(DeliveryRateSample sample, double excess) {
    double depth = excess / Math.max(SHORTEST_DRAIN, 2 * sample.roundTrip);
    rate =
        capacity * (deep ? DEEPEST_CUT : Math.max(DEEPEST_CUT, Math.min(CRUISE, CRUISE - depth)));
    reason = "a queue has formed";
  }

  private void cruise(String why) {
    queuedRate = 0;
    step = FIRST_STEP;
    rate = CRUISE * capacity;
    reason = why;
  }

  private PacingLaw copy() {
    PacingLaw copy = new PacingLaw(rate);
    copy.capacity = capacity;
    copy.reason = reason;
    copy.step = step;
    copy.slack = slack;
    copy.lastTrip = lastTrip;
    copy.queuedRate = queuedRate;
    copy.unqueuedRate = unqueuedRate;
    copy.deep = deep;
    copy.doubled = doubled;
    copy.doubledUpTo = doubledUpTo;
    copy.queuedTrip = queuedTrip;
    copy.drainedBytes = drainedBytes;
    copy.drainedSeconds = drainedSeconds;
    return copy;
  }
}
