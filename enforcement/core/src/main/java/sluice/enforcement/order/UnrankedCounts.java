package sluice.enforcement.order;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.SortKey;
import sluice.spi.order.UnrankedMessages;

/**
 * Tracks unranked messages by a count for each tenant and group, and keeps nothing for each
 * message. Without memory for another count, one count stands for all further names.
 */
public final class UnrankedCounts implements UnrankedMessages {
  /** Roughly the heap that one count takes, without the characters of its name. */
  private static final int RUN_BYTES = 128;

  private final MemoryLease lease;
  private final RoundRobinRankAssigner ranks;
  private final Runs tenants = new Runs();
  private final Runs groups = new Runs();
  private volatile boolean empty = true;

  /**
   * Starts empty.
   *
   * @param ranks ranks the queue's other messages
   */
  public UnrankedCounts(MemoryLease lease, RoundRobinRankAssigner ranks) {
    this.lease = lease;
    this.ranks = ranks;
  }

  @Override
  public boolean isEmpty() {
    return empty;
  }

  @Override
  public boolean holds(SortKey sortKey) {
    return !empty
        && (tenants.find(tenantOf(sortKey)) != null || groups.find(sortKey.group) != null);
  }

  @Override
  public int add(SortKey sortKey, long messageId) {
    empty = false;
    String tenant = tenantOf(sortKey);
    if (tenant != null) {
      tenants.open(tenant, sortKey.level, sortKey.level).add(messageId);
    }
    if (sortKey.group == null) {
      return sortKey.level;
    }
    int lowest = Math.min(sortKey.level, ranks.lowestGroupLevel());
    Run run = groups.open(sortKey.group, ranks.levelOf(sortKey), lowest);
    run.add(messageId);
    return run.level;
  }

  @Override
  public int returned(SortKey sortKey, long messageId) {
    Run tenant = tenants.counting(tenantOf(sortKey), messageId);
    Run group = groups.counting(sortKey.group, messageId);
    if (tenant != null) {
      tenant.waiting++;
    }
    if (group != null) {
      group.waiting++;
      return group.level;
    }
    return tenant != null && sortKey.group == null ? sortKey.level : -1;
  }

  @Override
  public void removed(SortKey sortKey, long messageId) {
    update(sortKey, messageId, false);
  }

  @Override
  public void acknowledged(SortKey sortKey, long messageId) {
    update(sortKey, messageId, true);
  }

  @Override
  public void clear() {
    tenants.clear();
    groups.clear();
    empty = true;
  }

  private void update(SortKey sortKey, long messageId, boolean acknowledged) {
    tenants.update(tenantOf(sortKey), messageId, acknowledged);
    groups.update(sortKey.group, messageId, acknowledged);
    empty = tenants.isEmpty() && groups.isEmpty();
  }

  private static @Nullable String tenantOf(SortKey sortKey) {
    return sortKey.tenant == null ? null : sortKey.level + sortKey.tenant;
  }

  /** The unranked messages of one tenant or group. */
  private static final class Run {
    /** A group's messages all wait at one level, so that none passes another. */
    final int level;

    long lowestId = Long.MAX_VALUE;
    long lastId;
    boolean lastAcknowledged;
    int waiting;

    Run(int level) {
      this.level = level;
    }

    void add(long messageId) {
      lowestId = Math.min(lowestId, messageId);
      lastId = messageId;
      lastAcknowledged = false;
      waiting++;
    }
  }

  /** Runs by name. No name gets one of its own while the shared one is in use. */
  private final class Runs {
    private Map<String, Run> named = new HashMap<>();
    private @Nullable Run shared;

    boolean isEmpty() {
      return shared == null && named.isEmpty();
    }

    @Nullable Run find(@Nullable String name) {
      return name == null ? null : named.getOrDefault(name, shared);
    }

    /** Null for a message that is older than the run. */
    @Nullable Run counting(@Nullable String name, long messageId) {
      Run run = find(name);
      return run != null && messageId >= run.lowestId ? run : null;
    }

    Run open(String name, int level, int levelIfShared) {
      Run run = find(name);
      if (run == null && lease.take(RUN_BYTES + name.length(), MemoryLease.Claim.SPARSE)) {
        run = new Run(level);
        named.put(name, run);
      } else if (run == null) {
        run = new Run(levelIfShared);
        shared = run;
      }
      return run;
    }

    void update(@Nullable String name, long messageId, boolean acknowledged) {
      Run run = counting(name, messageId);
      if (name == null || run == null) {
        return;
      }
      if (acknowledged) {
        run.lastAcknowledged |= messageId == run.lastId;
      } else {
        run.waiting--;
      }
      if (run.waiting > 0 || !run.lastAcknowledged) {
        return;
      }
      if (named.remove(name) != null) {
        lease.give(RUN_BYTES + name.length());
      } else {
        shared = null;
      }
    }

    void clear() {
      named.keySet().forEach(name -> lease.give(RUN_BYTES + name.length()));
      named = new HashMap<>();
      shared = null;
    }
  }
}
