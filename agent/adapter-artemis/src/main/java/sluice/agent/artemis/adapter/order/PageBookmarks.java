package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.HashMap;
import java.util.Map;

/**
 * Remembers the page at which each search for messages to drop can begin in one queue's page files,
 * since the earlier pages had none of them. Used on the queue's executor.
 */
public final class PageBookmarks {
  /**
   * Bookmarks expire, since a late commit or a condition can put such a message into a page that
   * was passed.
   */
  private static final long VALID_NANOS = MINUTES.toNanos(1);

  private final Map<Object, Long> pages = new HashMap<>(2);

  /** Whether the latest search ran out of time, and must be able to go on where it stopped. */
  private boolean underWay;

  private long clearedNanos = System.nanoTime();

  /** The page at which the search begins; 0 for the first. */
  long startOf(Object search) {
    long now = System.nanoTime();
    if (!underWay && now - clearedNanos > VALID_NANOS) {
      pages.clear();
      clearedNanos = now;
    }
    return pages.getOrDefault(search, 0L);
  }

  /**
   * Records how far a search got. The next starts one page earlier, for the transactions that were
   * open.
   */
  void reached(Object search, long page, boolean finished) {
    underWay = !finished;
    pages.merge(search, page - 1, Math::max);
  }
}
