package sluice.enforcement.drop;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.spi.message.Address;
import sluice.spi.message.MessageView;

/**
 * For each key of a {@code replace} rule, the newest message that has reached a consumer's gate in
 * one queue. A sorted queue can deliver a newer value ahead of an older one, and the older one must
 * then not follow it. Not thread-safe.
 */
public final class LatestDeliveredValues {
  /** For all queues together: at about 256 bytes each, a 64th of the heap. */
  private static final long MOST_KEYS = Runtime.getRuntime().maxMemory() / 64 / 256;

  /** Each queue may have this many, and shares the limit once it has more. */
  private static final int FEW_KEYS = 256;

  private static final Set<LatestDeliveredValues> SHARING =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private boolean shares;
  private final Map<Object, Newest> byKey = new HashMap<>();
  private final TreeMap<Long, Object> keysByStamp = new TreeMap<>();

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
    if (byKey.size() <= FEW_KEYS) {
      return;
    }
    if (!shares) {
      shares = true;
      SHARING.add(this);
    }
    long most = Math.max(FEW_KEYS, MOST_KEYS / Math.max(1, SHARING.size()));
    while (byKey.size() > most) {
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
    byKey.clear();
    keysByStamp.clear();
    if (shares) {
      shares = false;
      SHARING.remove(this);
    }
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
