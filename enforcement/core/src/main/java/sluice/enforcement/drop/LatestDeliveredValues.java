package sluice.enforcement.drop;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.memory.MemoryBudget;
import sluice.policy.model.Policy;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/**
 * For each key of a {@code replace} rule, the newest message that has reached a consumer's gate in
 * one queue. A sorted queue can deliver a newer value ahead of an older one, and the older one must
 * then not follow it. Not thread-safe.
 */
public final class LatestDeliveredValues {
  /** Roughly the heap that one key takes. */
  private static final int KEY_BYTES = 256;

  /**
   * Each queue may have this many, and shares the memory budget with the others once it has more.
   */
  private static final int FEW_KEYS = 256;

  private final MemoryBudget.Lease lease;
  private final Map<Object, Newest> byKey = new HashMap<>();
  private final TreeMap<Long, Object> keysByStamp = new TreeMap<>();

  public LatestDeliveredValues(MemoryBudget.Lease lease) {
    this.lease = lease;
  }

  /**
   * The message's key under {@code replace}; null if no such rule applies, or the message lacks the
   * rule's property.
   */
  public static @Nullable Object keyOf(
      ApplicableDropRules applicable,
      Address address,
      MessageView message,
      Supplier<@Nullable String> publisher) {
    Policy rule = applicable.rules.replaceFrom;
    if (rule == null) {
      return null;
    }
    String property = requireNonNull(rule.replace).property;
    Object value = property == null ? publisher.get() : message.field(property);
    return value == null
        ? null
        : Arrays.asList(
            address,
            property,
            value instanceof byte[] ? Arrays.toString((byte[]) value) : value.toString());
  }

  /**
   * Whether the first clearly joined the queue after the second, by more than their ages can be
   * off. A message that was sent earlier does so when its transaction is committed late.
   */
  static boolean arrivedAfter(long waitedNanos, long otherWaitedNanos) {
    return waitedNanos + MILLISECONDS.toNanos(2) + otherWaitedNanos / 16 < otherWaitedNanos;
  }

  /**
   * Records the message as the newest of its key, if it is. A message in a group replaces nothing.
   */
  public void reachedGate(
      Object key, MessageView message, long stamp, ApplicableDropRules applicable, long nowNanos) {
    Newest known = byKey.get(key);
    if ((known != null && known.stamp >= stamp) || isGrouped(message)) {
      return;
    }
    if (known != null) {
      keysByStamp.remove(known.stamp);
    }
    byKey.put(key, new Newest(stamp, applicable.importance, nowNanos - applicable.waitedNanos));
    keysByStamp.put(stamp, key);
    if (known == null && byKey.size() > FEW_KEYS) {
      lease.force(KEY_BYTES);
    }
    while (byKey.size() > FEW_KEYS && lease.exceedsEqualShare()) {
      lease.give(KEY_BYTES);
      // The oldest is the least likely to have passed another.
      byKey.remove(requireNonNull(keysByStamp.pollFirstEntry()).getValue());
    }
  }

  /**
   * Whether a newer message of its key has gone ahead of it. One that has been with a consumer is
   * stale only if it lost its place to a more important one.
   */
  public boolean isOvertaken(
      Object key,
      MessageView message,
      long stamp,
      ApplicableDropRules applicable,
      boolean pinned,
      long nowNanos) {
    Newest newest = byKey.get(key);
    return newest != null
        && applicable.replaceFrom != null
        && newest.stamp > stamp
        && (applicable.cameUnseen
            || !arrivedAfter(applicable.waitedNanos, nowNanos - newest.arrivedNanos))
        && (!pinned || (newest.importance > applicable.importance && !isGrouped(message)));
  }

  /** Forgets all keys, once no older message can be waiting. */
  public void clear() {
    lease.give((long) Math.max(0, byKey.size() - FEW_KEYS) * KEY_BYTES);
    byKey.clear();
    keysByStamp.clear();
  }

  public static boolean isGrouped(MessageView message) {
    return message.field("JMSXGroupID") != null;
  }

  private static final class Newest {
    final long stamp;
    final int importance;
    final long arrivedNanos;

    Newest(long stamp, int importance, long arrivedNanos) {
      this.stamp = stamp;
      this.importance = importance;
      this.arrivedNanos = arrivedNanos;
    }
  }
}
