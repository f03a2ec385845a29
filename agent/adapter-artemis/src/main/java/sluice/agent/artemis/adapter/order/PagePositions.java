package sluice.agent.artemis.adapter.order;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.artemis.core.paging.cursor.PagedReference;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortKey;

/**
 * Remembers, for each tenant that has messages in a queue's page files, a position before which it
 * has no unread one. A position is a page's number and a message's number in it, in one {@code
 * long}. {@link PageReadAhead} starts there. Its monitor is taken after that of {@link
 * PagedBacklog}.
 */
final class PagePositions {
  /** Before every message. */
  static final long START = 0;

  /** With more tenants than this, only the broker's reader serves them. */
  private static final int MOST_KEYS = 256;

  private static final long LONGEST_BACK_OFF_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final QueueSorter sorter;
  private final BacklogIndex index;
  private final Map<SortKey, Tenant> byKey = new HashMap<>();
  private boolean overflowed;
  private volatile boolean any;
  private long restsUntilNanos = System.nanoTime();

  private static final class Tenant {
    long position;

    /** The memory of its messages that were read from the pages and still wait. */
    long bytesRead;

    long retryNanos = System.nanoTime();
    long backOffNanos;
  }

  /** {@code index} tells which keys have messages in the pages. */
  PagePositions(QueueSorter sorter, BacklogIndex index) {
    this.sorter = sorter;
    this.index = index;
  }

  static long of(long page, int number) {
    return (page << Integer.SIZE) + number;
  }

  static long of(PagedReference reference) {
    return PageCursors.OF_THIS_RELEASE.positionOf(reference);
  }

  static long pageAt(long position) {
    return position >>> Integer.SIZE;
  }

  /** Any thread may ask, without a lock. */
  boolean any() {
    return any;
  }

  /** Notes a message that goes to that position or a later one, before the index hears of it. */
  synchronized void wentIn(SortKey sortKey, long position) {
    if (sortKey.tenant == null || !sortKey.canOvertake || overflowed) {
      return;
    }
    SortKey key = sortKey.withoutGroup();
    if (byKey.containsKey(key)) {
      return;
    }
    if (byKey.size() == MOST_KEYS) {
      byKey.keySet().removeIf(index::mayBypass);
    }
    overflowed = byKey.size() == MOST_KEYS;
    if (overflowed) {
      byKey.clear();
    } else {
      Tenant tenant = new Tenant();
      tenant.position = index.mayBypass(key) ? position : START;
      byKey.put(key, tenant);
    }
    any = !overflowed;
  }

  /** Counts a message that was read from the pages, or with a negative size one that has left. */
  void count(SortKey sortKey, int bytes) {
    if (any) {
      synchronized (this) {
        Tenant tenant = byKey.get(sortKey.withoutGroup());
        if (tenant != null) {
          tenant.bytesRead = Math.max(0, tenant.bytesRead + bytes);
        }
      }
    }
  }

  /** Whether some key has less than half of its room in memory. */
  synchronized boolean anyIsShort() {
    long half = sorter.readAheadBytes(byKey.size()) / 2;
    return byKey.values().stream().anyMatch(tenant -> tenant.bytesRead < half);
  }

  /** Of those keys, the one with the least in memory that is not put off. */
  synchronized @Nullable SortKey shortKey(long nowNanos) {
    SortKey shortest = null;
    long least = nowNanos - restsUntilNanos < 0 ? 0 : sorter.readAheadBytes(byKey.size()) / 2;
    for (Map.Entry<SortKey, Tenant> each : byKey.entrySet()) {
      Tenant tenant = each.getValue();
      if (tenant.bytesRead < least && nowNanos - tenant.retryNanos >= 0) {
        shortest = each.getKey();
        least = tenant.bytesRead;
      }
    }
    return shortest;
  }

  /** The key's position; or -1 if it has no message in the pages, and is then forgotten. */
  synchronized long positionOf(SortKey key) {
    if (index.mayBypass(key)) {
      byKey.remove(key);
      any = !byKey.isEmpty();
    }
    Tenant tenant = byKey.get(key);
    return tenant == null ? -1 : tenant.position;
  }

  /** The room in bytes of each key that has no unread message before that position. */
  synchronized Map<SortKey, Long> roomFrom(long position) {
    long quota = sorter.readAheadBytes(byKey.size());
    Map<SortKey, Long> room = new HashMap<>();
    byKey.forEach(
        (key, tenant) -> {
          if (tenant.position >= position) {
            room.put(key, quota - tenant.bytesRead);
          }
        });
    return room;
  }

  /** Notes that the key has no unread message before that position. */
  synchronized void advance(SortKey key, long position) {
    Tenant tenant = byKey.get(key);
    if (tenant != null) {
      tenant.position = Math.max(tenant.position, position);
    }
  }

  /** Puts all keys off. */
  synchronized void restUntil(long nanos) {
    restsUntilNanos = nanos;
  }

  /** Puts a key off for that long, or for twice as long as the last time if that is more. */
  synchronized void backOff(SortKey key, long nowNanos, long leastNanos) {
    Tenant tenant = byKey.get(key);
    if (tenant != null) {
      tenant.backOffNanos =
          Math.min(LONGEST_BACK_OFF_NANOS, Math.max(leastNanos, 2 * tenant.backOffNanos));
      tenant.retryNanos = nowNanos + tenant.backOffNanos;
    }
  }

  synchronized void endBackOff(SortKey key) {
    Tenant tenant = byKey.get(key);
    if (tenant != null) {
      tenant.backOffNanos = 0;
    }
  }

  synchronized void clear() {
    byKey.clear();
    overflowed = false;
    any = false;
  }
}
