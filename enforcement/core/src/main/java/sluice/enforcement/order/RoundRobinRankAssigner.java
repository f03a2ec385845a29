package sluice.enforcement.order;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.workqueue.SubQueueKey;
import sluice.enforcement.workqueue.TenantBacklogs;
import sluice.policy.model.Importance;
import sluice.spi.host.MemoryLease;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;
import sluice.spi.order.UnrankedMessages;

/**
 * Ranks one queue's messages by level, tenant and group. It remembers tenants and groups only while
 * they have a message here.
 *
 * <p>Tenants are served round-robin: each one's next message goes in the round after its last, and
 * a newcomer's in the earliest round still here. A message of a group never ranks ahead of the
 * group's last.
 */
public final class RoundRobinRankAssigner implements RankAssigner {
  /** Roughly the heap that a rank takes, with its round and its entries in an owner's two maps. */
  private static final int RANK_BYTES = 256;

  /** The same for a tenant or a group, without the characters of its name. */
  private static final int SHARE_BYTES = 192;

  private final Map<String, Share> groups = new HashMap<>();
  private final Map<Integer, Level> levels = new HashMap<>();
  private final @Nullable TenantBacklogs backlogs;
  private long arrivals;
  private int lowestGroupLevel = Importance.HIGHEST;

  /** For a queue that no report shows. */
  public RoundRobinRankAssigner() {
    this(null);
  }

  /** Counts the tenants' messages in {@code backlogs}. */
  public RoundRobinRankAssigner(@Nullable TenantBacklogs backlogs) {
    this.backlogs = backlogs;
  }

  @Override
  public synchronized Rank enter(SortKey sortKey, long ageNanos) {
    Share group =
        sortKey.group == null
            ? null
            : groups.computeIfAbsent(sortKey.group, name -> new Share(name, sortKey.level));
    int standing = group == null ? sortKey.level : Math.min(sortKey.level, group.level);
    Share tenant = null;
    long round = group != null && group.level == standing ? group.round : 0;
    if (sortKey.tenant != null) {
      Level level = levels.computeIfAbsent(standing, key -> new Level());
      tenant = level.tenants.computeIfAbsent(sortKey.tenant, name -> new Share(name, standing));
      round = Math.max(round, Math.max(level.earliestRound(), tenant.round + 1));
      level.countsByRound.merge(round, 1, Integer::sum);
      tenant.add(standing, round);
    }
    if (group != null) {
      group.add(standing, round);
      lowestGroupLevel = Math.min(lowestGroupLevel, standing);
    }
    if (tenant == null && group == null) {
      return new Rank(standing, round, ++arrivals);
    }
    SharedRank rank = new SharedRank(standing, round, ++arrivals, tenant, group);
    // A scheduled queue's tenants are its sub-queues, which its scheduler reports.
    if (backlogs != null && tenant != null && !(sortKey instanceof SubQueueKey)) {
      rank.counted = backlogs.add(tenant.name, standing, ageNanos);
    }
    return rank;
  }

  @Override
  public synchronized Rank enterFirst() {
    return new Rank(Importance.HIGHEST, Long.MIN_VALUE, - ++arrivals);
  }

  @Override
  public void leave(Rank rank) {
    if (rank instanceof SharedRank) {
      forget((SharedRank) rank);
    }
  }

  private synchronized void forget(SharedRank rank) {
    Share group = rank.group;
    if (group != null && --group.messages == 0) {
      groups.remove(group.name, group);
    }
    Share tenant = rank.tenant;
    if (tenant != null) {
      Level level = requireNonNull(levels.get(rank.level));
      level.countsByRound.computeIfPresent(
          rank.round, (round, count) -> count == 1 ? null : count - 1);
      if (--tenant.messages == 0) {
        level.tenants.remove(tenant.name, tenant);
      }
    }
    if (rank.counted != null) {
      requireNonNull(backlogs).remove(rank.counted);
    }
    rank.counted = null;
    rank.group = null;
    rank.tenant = null;
  }

  @Override
  public synchronized int tenantCountOf(SortKey sortKey) {
    Level level = sortKey.tenant == null ? null : levels.get(sortKey.level);
    Share tenant = level == null ? null : level.tenants.get(sortKey.tenant);
    return tenant == null ? 0 : tenant.messages;
  }

  @Override
  public int bytesOf(SortKey sortKey) {
    return RANK_BYTES
        + (sortKey.tenant == null ? 0 : TenantBacklogs.ENTRY_BYTES)
        + (sortKey.group == null ? 0 : SHARE_BYTES + sortKey.group.length())
        + (sortKey.tenant == null || tenantCountOf(sortKey) > 0
            ? 0
            : SHARE_BYTES + sortKey.tenant.length());
  }

  @Override
  public synchronized boolean opensRound(Rank rank) {
    Level level = levels.get(rank.level);
    Map.Entry<Long, Integer> last = level == null ? null : level.countsByRound.lastEntry();
    return last != null && last.getKey() == rank.round && last.getValue() == 1;
  }

  /** The level that such a message would get now, behind the rest of its group. */
  synchronized int levelOf(SortKey sortKey) {
    Share group = groups.get(sortKey.group);
    return group == null ? sortKey.level : Math.min(sortKey.level, group.level);
  }

  /** No message of any group has had a lower level. */
  synchronized int lowestGroupLevel() {
    return lowestGroupLevel;
  }

  @Override
  public UnrankedMessages newUnranked(MemoryLease lease) {
    return new UnrankedCounts(lease, this);
  }

  /** The rank of a message that counts for a tenant or a group, until it leaves. */
  private static final class SharedRank extends Rank {
    @Nullable Share tenant;
    @Nullable Share group;
    TenantBacklogs.@Nullable Entry counted;

    SharedRank(int level, long round, long arrival, @Nullable Share tenant, @Nullable Share group) {
      super(level, round, arrival);
      this.tenant = tenant;
      this.group = group;
    }

    @Override
    public Object standing() {
      return Arrays.asList(level, tenant);
    }
  }

  /** The messages of one tenant or group, and the place of the last. */
  private static final class Share {
    private final String name;
    private int messages;
    private int level;
    private long round;

    private Share(String name, int level) {
      this.name = name;
      this.level = level;
    }

    private void add(int level, long round) {
      messages++;
      this.level = level;
      this.round = round;
    }
  }

  private static final class Level {
    final Map<String, Share> tenants = new HashMap<>();
    final TreeMap<Long, Integer> countsByRound = new TreeMap<>();

    long earliestRound() {
      return countsByRound.isEmpty() ? 0 : countsByRound.firstKey();
    }
  }
}
