package sluice.enforcement.order;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one queue that wait in order of arrival because there was no memory for their
 * ranks. Later messages of their tenant or group must follow them, until all of those have gone.
 *
 * <p>It keeps a count for each tenant and group, and nothing for each message. Without memory for
 * another count, one count stands for all further names. Its owner guards it.
 */
public final class Unranked {
  /** Roughly the heap that one count takes, without the characters of its name. */
  private static final int RUN_BYTES = 128;

  private final Room.Lease lease;
  private final Ranking ranking;
  private final Runs tenants = new Runs();
  private final Runs groups = new Runs();
  private volatile boolean empty = true;

  /** Takes the ranking of the queue's other messages. */
  public Unranked(Room.Lease lease, Ranking ranking) {
    this.lease = lease;
    this.ranking = ranking;
  }

  /** Any thread may ask. */
  public boolean isEmpty() {
    return empty;
  }

  /** Whether a new message must follow one of these, and so cannot have a rank. */
  public boolean holds(Kind kind) {
    return !empty && (tenants.find(tenantOf(kind)) != null || groups.find(kind.group) != null);
  }

  /** Takes a new message, and returns the level at whose tail it belongs. */
  public int add(Kind kind, long messageId) {
    empty = false;
    String tenant = tenantOf(kind);
    if (tenant != null) {
      tenants.open(tenant, kind.level, kind.level).add(messageId);
    }
    if (kind.group == null) {
      return kind.level;
    }
    int lowest = Math.min(kind.level, ranking.lowestGroupLevel());
    Run run = groups.open(kind.group, ranking.levelOf(kind), lowest);
    run.add(messageId);
    return run.level;
  }

  /**
   * For one without a rank that a consumer gave back. Returns its level, or -1 if it is unknown.
   */
  public int returned(Kind kind, long messageId) {
    Run tenant = tenants.counting(tenantOf(kind), messageId);
    Run group = groups.counting(kind.group, messageId);
    if (tenant != null) {
      tenant.waiting++;
    }
    if (group != null) {
      group.waiting++;
      return group.level;
    }
    return tenant != null && kind.group == null ? kind.level : -1;
  }

  /** One without a rank has stopped waiting, though it may be given back. */
  public void removed(Kind kind, long messageId) {
    update(kind, messageId, false);
  }

  public void acknowledged(Kind kind, long messageId) {
    update(kind, messageId, true);
  }

  public void clear() {
    tenants.clear();
    groups.clear();
    empty = true;
  }

  private void update(Kind kind, long messageId, boolean acknowledged) {
    tenants.update(tenantOf(kind), messageId, acknowledged);
    groups.update(kind.group, messageId, acknowledged);
    empty = tenants.isEmpty() && groups.isEmpty();
  }

  private static @Nullable String tenantOf(Kind kind) {
    return kind.tenant == null ? null : kind.level + kind.tenant;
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
      if (run == null && lease.take(RUN_BYTES + name.length(), Room.Claim.SPARSE)) {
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
