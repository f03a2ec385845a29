package sluice.enforcement.order;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.BacklogIndex;
import sluice.spi.order.SortKey;

/**
 * An index of a backlog that takes memory for each key, and none for each message.
 *
 * <p>For each key only the last message is remembered. If that one never comes out, the key counts
 * as present until the backlog is empty, which is the safe error.
 */
public final class FifoBacklogIndex implements BacklogIndex {
  /** Roughly the heap that one remembered key takes. */
  private static final int MARK_BYTES = 96;

  /**
   * This many keys are remembered even over budget. Messages go into the backlog just when memory
   * is short, and a key without its own entry would stop all other names from bypassing it.
   */
  private static final int ASSURED_MARKS = 1024;

  private static final long FNV_PRIME = 0x100000001b3L;
  private static final long GROUPS = -1;

  private final Map<Long, Long> lastByKey = new HashMap<>();

  /** The lowest level in each group that has an entry of its own. */
  private final Map<Long, Integer> lowestByGroup = new HashMap<>();

  private final MemoryLease lease;
  private long leased;
  private boolean holdsUnknown;

  public FifoBacklogIndex(MemoryLease lease) {
    this.lease = lease;
  }

  @Override
  public synchronized boolean mayBypass(SortKey sortKey) {
    return sortKey.canOvertake
        && (sortKey.isPlain() || !holdsUnknown)
        && !holds(sortKey.level, sortKey.tenant, sortKey.backlog)
        && !(sortKey.group != null && holdsGroup(sortKey));
  }

  @Override
  public synchronized SortKey standingOf(SortKey sortKey) {
    return sortKey.canOvertake
            && sortKey.group != null
            && sortKey.tenant == null
            && followsLower(sortKey)
        ? new SortKey(sortKey.level, null, sortKey.group, false, sortKey.backlog)
        : sortKey;
  }

  @Override
  public synchronized void added(SortKey sortKey, long message) {
    if (standingOf(sortKey).canOvertake) {
      mark(sortKey.level, sortKey.tenant, sortKey.backlog, message);
    }
    if (sortKey.group != null) {
      mark(GROUPS, sortKey.group, sortKey.backlog, message);
      long key = key(GROUPS, sortKey.group, sortKey.backlog);
      if (lastByKey.containsKey(key)) {
        lowestByGroup.merge(key, sortKey.level, Math::min);
      }
    }
  }

  @Override
  public synchronized void rolledBack(SortKey sortKey) {
    lowestByGroup.remove(key(GROUPS, sortKey.group, sortKey.backlog));
  }

  @Override
  public synchronized void addedEarlier(SortKey sortKey, long message) {
    if (sortKey.tenant != null
        && lastByKey.getOrDefault(key(sortKey.level, sortKey.tenant, sortKey.backlog), message)
            <= message) {
      mark(sortKey.level, sortKey.tenant, sortKey.backlog, message);
    }
    if (sortKey.group != null
        && lastByKey.getOrDefault(key(GROUPS, sortKey.group, sortKey.backlog), message)
            <= message) {
      mark(GROUPS, sortKey.group, sortKey.backlog, message);
    }
  }

  @Override
  public synchronized void removed(SortKey sortKey, long message) {
    if (!lastByKey.isEmpty()) {
      unmark(sortKey.level, sortKey.tenant, sortKey.backlog, message);
      unmark(GROUPS, sortKey.group, sortKey.backlog, message);
    }
  }

  /** The entry that stands for all names stays, since others may still count on it. */
  @Override
  public synchronized void removedEarly(SortKey sortKey, long message) {
    unmarkName(sortKey.level, sortKey.tenant, sortKey.backlog, message);
    unmarkName(GROUPS, sortKey.group, sortKey.backlog, message);
  }

  @Override
  public synchronized void emptied() {
    holdsUnknown = false;
    if (!lastByKey.isEmpty()) {
      lastByKey.clear();
      lowestByGroup.clear();
      release(leased);
    }
  }

  @Override
  public synchronized void holdsUnknown() {
    holdsUnknown = true;
  }

  @Override
  public synchronized void holdsOnlyKnown() {
    holdsUnknown = false;
  }

  /** A group is in order across the provider's backlogs as far as the provider keeps it so. */
  private boolean holdsGroup(SortKey sortKey) {
    return holds(GROUPS, sortKey.group, 0) || holds(GROUPS, sortKey.group, 1);
  }

  private boolean followsLower(SortKey sortKey) {
    return lowestByGroup.getOrDefault(key(GROUPS, sortKey.group, 0), sortKey.level) < sortKey.level
        || lowestByGroup.getOrDefault(key(GROUPS, sortKey.group, 1), sortKey.level) < sortKey.level;
  }

  private boolean holds(long level, @Nullable String name, int backlog) {
    return !lastByKey.isEmpty()
        && (lastByKey.containsKey(key(level, name, backlog))
            || lastByKey.containsKey(key(level, null, backlog)));
  }

  /**
   * Remembers the last message of a key. Without memory for another name, one entry stands for all
   * names.
   */
  private void mark(long level, @Nullable String name, int backlog, long message) {
    long key = key(level, name, backlog);
    if (name != null && !lastByKey.containsKey(key)) {
      if (lastByKey.size() < ASSURED_MARKS) {
        lease.force(MARK_BYTES);
        leased += MARK_BYTES;
      } else if (lease.take(MARK_BYTES, MemoryLease.Claim.BULK)) {
        leased += MARK_BYTES;
      } else {
        key = key(level, null, backlog);
      }
    }
    lastByKey.put(key, message);
  }

  private void unmark(long level, @Nullable String name, int backlog, long message) {
    unmarkName(level, name, backlog, message);
    lastByKey.remove(key(level, null, backlog), message);
  }

  private void unmarkName(long level, @Nullable String name, int backlog, long message) {
    if (name != null && lastByKey.remove(key(level, name, backlog), message)) {
      lowestByGroup.remove(key(level, name, backlog));
      release(MARK_BYTES);
    }
  }

  private void release(long bytes) {
    leased -= bytes;
    lease.give(bytes);
  }

  /** Hashes a key. Two keys that collide count as one, which again is the safe error. */
  private static long key(long level, @Nullable String name, int backlog) {
    long key = (level * 2 + backlog) * FNV_PRIME;
    for (int i = 0; name != null && i <= name.length(); i++) {
      key = (key ^ (i == name.length() ? 1 << Character.SIZE : name.charAt(i))) * FNV_PRIME;
    }
    return key;
  }
}
