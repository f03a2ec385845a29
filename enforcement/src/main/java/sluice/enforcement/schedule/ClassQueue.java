package sluice.enforcement.schedule;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.enforcement.queue.FairQueue;

/** The turns of one importance, or of one guarantee, that wait at a stage. */
final class ClassQueue {
  final FairQueue<Reservation> reservations = new FairQueue<>();
  final @Nullable TokenBucket guarantee;

  /** For a guarantee's line, that of its latest grant. */
  int importance;

  /** What it has had, over its weight. The lowest goes next. */
  double tag;

  /** The rest of a large message, which it pays before it sends again. */
  double debt;

  /** A turn that paid here and now waits at another stage. */
  @Nullable Reservation envoy;

  /** A turn whose flow is away sending, and has more to send. */
  @Nullable Reservation expected;

  long expectedByNanos;

  /**
   * Whether the last flow expected came too late, so that waiting for the next would be a waste.
   */
  boolean cameLate;

  ClassQueue(int importance, @Nullable TokenBucket guarantee, double tag) {
    this.importance = importance;
    this.guarantee = guarantee;
    this.tag = tag;
  }

  /** How much longer the stage may stand idle for this line; zero or less for not at all. */
  long patienceNanos(long nowNanos) {
    return expected == null || cameLate ? 0 : expectedByNanos - nowNanos;
  }

  boolean isActive() {
    return debt > 0 || !reservations.isEmpty();
  }

  /**
   * Everything here needs the process too, so nothing gains by following an envoy that waits there.
   */
  boolean waitsForEnvoy() {
    return envoy != null && envoy.waitsAt != null && envoy.waitsAt.outermost;
  }
}
