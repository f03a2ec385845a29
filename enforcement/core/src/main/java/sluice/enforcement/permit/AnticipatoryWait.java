package sluice.enforcement.permit;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Decides how long a permit may stay reserved for a session that has just finished a call. A
 * session handles one message at a time, so between two it looks idle, and without this wait it
 * could get only every other permit. Guarded by {@link HandlerScheduler}.
 */
final class AnticipatoryWait {
  private static final double SHARE_OF_HANDLER_TIME = 0.03;
  private static final long USUAL_NANOS = MILLISECONDS.toNanos(1);
  private static final long LONGEST_NANOS = MILLISECONDS.toNanos(5);
  private static final long MOST_SAVED_NANOS = MILLISECONDS.toNanos(30);

  /** A wait this short is not charged, since waking another thread would have taken as long. */
  private static final long FREE_NANOS = MICROSECONDS.toNanos(100);

  private long savedNanos = LONGEST_NANOS;

  void earn(long handlerNanos) {
    savedNanos =
        Math.min(
            MOST_SAVED_NANOS, savedNanos + (long) ((double) handlerNanos * SHARE_OF_HANDLER_TIME));
  }

  /**
   * How long to keep the permit; zero if no wait can be afforded.
   *
   * @param gapNanos how long such a session took to ask again last time
   */
  long windowNanos(long gapNanos) {
    long wanted = Math.min(LONGEST_NANOS, Math.max(USUAL_NANOS, 2 * gapNanos));
    return savedNanos <= 0 ? 0 : Math.min(wanted, FREE_NANOS + savedNanos);
  }

  void spend(long idleNanos, boolean cameBack) {
    savedNanos -= Math.min(LONGEST_NANOS, Math.max(0, idleNanos - (cameBack ? FREE_NANOS : 0)));
  }
}
