package sluice.enforcement.permit;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Importance;

/**
 * A number of permits for listener calls, with the time that each importance and client has held
 * them. Guarded by {@link HandlerScheduler}.
 */
final class PermitPool {
  private static final int MIN_CLEANUP_SIZE = 64;

  /** 0 for any number. */
  int size;

  int taken;

  /** The calls that hold or want a permit. */
  int members;

  private final HandlerTimeAccount.Rivals importances = new HandlerTimeAccount.Rivals();

  /** By importance. */
  private final @Nullable Level[] levels = new Level[Importance.LEVELS];

  boolean hasRoom() {
    return size == 0 || taken < size;
  }

  Claim join(int importance, String client, double weight, long nowNanos) {
    Level level = levels[importance];
    if (level == null) {
      level = new Level(new HandlerTimeAccount(importances, nowNanos));
      levels[importance] = level;
    }
    return new Claim(level, level.accountOf(client, nowNanos), importance, weight, nowNanos);
  }

  private static final class Level {
    final HandlerTimeAccount account;

    /** How long a session of this importance last took from one message to the next. */
    long gapNanos;

    private final HandlerTimeAccount.Rivals rivals = new HandlerTimeAccount.Rivals();
    private final Map<String, HandlerTimeAccount> clients = new HashMap<>();
    private int cleanupSize = MIN_CLEANUP_SIZE;

    Level(HandlerTimeAccount account) {
      this.account = account;
    }

    HandlerTimeAccount accountOf(String client, long nowNanos) {
      HandlerTimeAccount known = clients.get(client);
      if (known != null) {
        return known;
      }
      if (clients.size() >= cleanupSize) {
        clients.values().removeIf(each -> !each.isBusy(nowNanos));
        cleanupSize = Math.max(MIN_CLEANUP_SIZE, 2 * clients.size());
      }
      return clients.computeIfAbsent(client, key -> new HandlerTimeAccount(rivals, nowNanos));
    }
  }

  /** One call's claim on the pool. */
  final class Claim {
    private final Level level;
    private final HandlerTimeAccount client;
    private final int importance;
    private final double weight;
    private boolean held;
    private long sinceNanos;
    private long estimateNanos;

    private Claim(
        Level level, HandlerTimeAccount client, int importance, double weight, long nowNanos) {
      this.level = level;
      this.client = client;
      this.importance = importance;
      this.weight = weight;
      members++;
      level.account.join(weight, nowNanos);
      client.join(1, nowNanos);
    }

    PermitPool pool() {
      return PermitPool.this;
    }

    boolean isHeld() {
      return held;
    }

    long gapNanos() {
      return level.gapNanos;
    }

    void noteGap(long nanos) {
      level.gapNanos = nanos;
    }

    /** Whether it goes before another of the same pool. */
    boolean beats(Claim other, boolean strict) {
      if (importance == other.importance) {
        return client.tag < other.client.tag;
      }
      double lead = strict ? 0 : other.level.account.tag - level.account.tag;
      return lead > 0 || (lead == 0 && importance > other.importance);
    }

    void take(long nowNanos) {
      if (!held) {
        held = true;
        taken++;
        sinceNanos = nowNanos;
        estimateNanos = level.account.usualNanos;
        level.account.start(estimateNanos, weight);
        client.start(estimateNanos, 1);
      }
    }

    void giveBack(long nowNanos) {
      if (held) {
        held = false;
        taken--;
        level.account.settle(estimateNanos, nowNanos - sinceNanos, weight);
        client.settle(estimateNanos, nowNanos - sinceNanos, 1);
      }
    }

    void leave(long nowNanos) {
      giveBack(nowNanos);
      members--;
      level.account.leave(nowNanos);
      client.leave(nowNanos);
    }
  }
}
