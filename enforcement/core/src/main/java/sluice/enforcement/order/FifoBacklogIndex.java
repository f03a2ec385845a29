package sluice.enforcement.order;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which levels, tenants and groups have messages in the provider's own first-in,
 * first-out backlog, which may be on disk. A message may bypass that backlog only if it would pass
 * none of its own level and tenant, and none of its group. Its lock is innermost.
 *
 * <p>For each key only the last message is remembered. If that one never comes out, the key counts
 * as present until the backlog is empty, which is the safe error.
 */
public final class FifoBacklogIndex {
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

  private final SortMemoryBudget.Lease lease;
  private long leased;
  private boolean holdsUnknown;

  public FifoBacklogIndex(SortMemoryBudget.Lease lease) {
    this.lease = lease;
  }

  public synchronized boolean mayBypass(SortKey sortKey) {
    return sortKey.canOvertake
        && (sortKey.isPlain() || !holdsUnknown)
        && !holds(sortKey.level, sortKey.tenant, sortKey.backlog)
        && !(sortKey.group != null && holdsGroup(sortKey));
  }

  /**
   * The key that the message has in effect. Behind a lower-level message of its group it cannot
   * overtake, and so does not hold up its own level.
   */
  public synchronized SortKey standingOf(SortKey sortKey) {
    return sortKey.canOvertake
            && sortKey.group != null
            && sortKey.tenant == null
            && followsLower(sortKey)
        ? new SortKey(sortKey.level, null, sortKey.group, false, sortKey.backlog)
        : sortKey;
  }

  /**
   * Notes a message that has joined the backlog.
   *
   * @param message a number that tells it from the others here
   */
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

  /**
   * Notes that an added message was rolled back, so that it no longer keeps later ones of its group
   * from overtaking.
   */
  public synchronized void rolledBack(SortKey sortKey) {
    lowestByGroup.remove(key(GROUPS, sortKey.group, sortKey.backlog));
  }

  /**
   * As {@link #added}, for one that is not the last here. Of two numbers for one key, the higher
   * stays.
   */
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

  public synchronized void removed(SortKey sortKey, long message) {
    if (!lastByKey.isEmpty()) {
      unmark(sortKey.level, sortKey.tenant, sortKey.backlog, message);
      unmark(GROUPS, sortKey.group, sortKey.backlog, message);
    }
  }

  public synchronized void emptied() {
    holdsUnknown = false;
    if (!lastByKey.isEmpty()) {
      lastByKey.clear();
      lowestByGroup.clear();
      release(leased);
    }
  }

  /**
   * Notes that the backlog holds messages that were not seen going in. Until it is empty, only
   * messages without a tenant or group bypass it.
   */
  public synchronized void holdsUnknown() {
    holdsUnknown = true;
  }

  /** All that it holds has been {@link #added} by now. */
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
      } else if (lease.take(MARK_BYTES, SortMemoryBudget.Claim.BULK)) {
        leased += MARK_BYTES;
      } else {
        key = key(level, null, backlog);
      }
    }
    lastByKey.put(key, message);
  }

  private void unmark(long level, @Nullable String name, int backlog, long message) {
    if (name != null && lastByKey.remove(key(level, name, backlog), message)) {
      lowestByGroup.remove(key(level, name, backlog));
      release(MARK_BYTES);
    }
    lastByKey.remove(key(level, null, backlog), message);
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
