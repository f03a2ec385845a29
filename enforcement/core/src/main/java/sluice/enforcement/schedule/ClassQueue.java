package sluice.enforcement.schedule;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.enforcement.queue.FairQueue;

/** The requests of one importance, or of one guarantee, that wait at a rate limiter. */
final class ClassQueue {
  final FairQueue<Reservation> reservations = new FairQueue<>();
  final @Nullable TokenBucket guarantee;

  /** For a guarantee's queue, the importance of its latest grant. */
  int importance;

  /** What it has sent, divided by its weight. The lowest goes next. */
  double tag;

  /** The unpaid rest of a large message, which this queue pays before it sends again. */
  double debt;

  /** The prepaid reservation: one that paid here and now waits at another limiter. */
  @Nullable Reservation prepaidReservation;

  /** A granted reservation whose gate is busy sending, and has more to send. */
  @Nullable Reservation expected;

  long expectedByNanos;

  /**
   * Whether the last expected gate came back too late, so that waiting for the next would be a
   * waste.
   */
  boolean cameLate;

  ClassQueue(int importance, @Nullable TokenBucket guarantee, double tag) {
    this.importance = importance;
    this.guarantee = guarantee;
    this.tag = tag;
  }

  /** How much longer the limiter may stand idle for this queue; zero or less for not at all. */
  long patienceNanos(long nowNanos) {
    return expected == null || cameLate ? 0 : expectedByNanos - nowNanos;
  }

  boolean isActive() {
    return debt > 0 || !reservations.isEmpty();
  }

  /**
   * Whether its prepaid reservation waits at the process's limiter. Everything here needs that
   * limiter too, so nothing gains by following it.
   */
  boolean waitsForPrepaid() {
    return prepaidReservation != null
        && prepaidReservation.waitsAt != null
        && prepaidReservation.waitsAt.outermost;
  }
}
