package sluice.enforcement.cap;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import sluice.policy.model.SubscriberCap;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Counts the subscribers under one cap, which is one entry of {@code subscribers} in the policy
 * file. The counts last across reloads for as long as the entry keeps its name. Its lock is
 * innermost.
 */
public final class CapCounter {
  private static final int MOST_REMEMBERED = 100_000;

  // Set by the controller, for reports and conditions.
  public volatile double forecast;
  public volatile boolean scaleOut;

  private final Map<String, Integer> counts = new HashMap<>();
  private final Set<Integer> refusedIdentities = new HashSet<>();
  private final Set<String> links = new HashSet<>();
  private volatile SubscriberCap rule;
  private int limit;
  private int subscriberCount;
  private long refused;
  private long wouldRefuse;
  private long delivered;
  private double subscriberNanos;
  private long countedNanos;
  private long periodBeganNanos;

  CapCounter(SubscriberCap rule, long nowNanos) {
    this.rule = rule;
    limit = rule.max;
    countedNanos = nowNanos;
    periodBeganNanos = nowNanos;
  }

  public SubscriberCap rule() {
    return rule;
  }

  public synchronized int limit() {
    return limit;
  }

  /** Moves the cap, as far as its rule allows. No present subscriber is removed. */
  public synchronized void limitTo(int subscribers) {
    SubscriberCap now = rule;
    limit =
        now.control == null ? now.max : Math.max(now.control.min, Math.min(now.max, subscribers));
  }

  public synchronized int subscriberCount() {
    return subscriberCount;
  }

  public synchronized long refused() {
    return refused;
  }

  /** How many subscribers were admitted only because the file is observed. */
  public synchronized long wouldRefuse() {
    return wouldRefuse;
  }

  /**
   * Returns the usage since the last call, and starts a new period. Call {@code
   * MetricsRegistry.settle} just before, so that deliveries are up to date.
   */
  public synchronized CapUsage takeUsage(long nowNanos) {
    countTime(nowNanos);
    CapUsage period =
        new CapUsage(
            subscriberNanos / (double) Math.max(1, nowNanos - periodBeganNanos),
            subscriberCount + refusedIdentities.size(),
            delivered,
            new HashSet<>(links));
    periodBeganNanos = nowNanos;
    subscriberNanos = 0;
    delivered = 0;
    refusedIdentities.clear();
    links.clear();
    return period;
  }

  /** Starts counting afresh under another version of its rule. */
  synchronized void follow(SubscriberCap next, long nowNanos) {
    countTime(nowNanos);
    int kept = rule.control == null ? next.max : limit;
    rule = next;
    counts.clear();
    subscriberCount = 0;
    limitTo(kept);
    if (next.control == null) {
      forecast = 0;
      scaleOut = false;
    }
  }

  /**
   * The key of the count that such a subscriber belongs to. Clients without a user share one count.
   */
  String countOf(Client client, Address address) {
    switch (rule.per) {
      case BROKER:
        return "";
      case DESTINATION:
        return address.kind + address.name;
      case USER:
        return Objects.toString(client.user, "");
      case CLIENT:
        return client.key;
    }
    throw new AssertionError(rule.per);
  }

  synchronized boolean isFull(Set<String> keys) {
    return keys.stream().anyMatch(key -> counts.getOrDefault(key, 0) >= limit);
  }

  /** Changes the counts by 1 for an arrival, or by -1 for a departure. */
  synchronized void count(Set<String> keys, int change, long nowNanos) {
    countTime(nowNanos);
    subscriberCount += change;
    keys.forEach(
        key -> counts.merge(key, change, (a, b) -> a + b == 0 ? null : Integer.valueOf(a + b)));
  }

  synchronized void noteRefused(SubscriberSlot slot, boolean enforced) {
    if (!enforced) {
      wouldRefuse++;
      return;
    }
    refused++;
    if (rule.control != null && refusedIdentities.size() < MOST_REMEMBERED) {
      refusedIdentities.add(identityOf(slot));
    }
  }

  /** Forgets a refusal, so that a subscriber who is admitted on a later try counts once. */
  synchronized void noteAdmitted(SubscriberSlot slot) {
    refusedIdentities.remove(identityOf(slot));
  }

  synchronized void deliver(String link, long messages) {
    delivered += messages;
    links.add(link);
  }

  private static int identityOf(SubscriberSlot slot) {
    return Objects.hash(slot.client.key, slot.addresses);
  }

  private void countTime(long nowNanos) {
    if (nowNanos - countedNanos > 0) {
      subscriberNanos += (double) subscriberCount * (double) (nowNanos - countedNanos);
      countedNanos = nowNanos;
    }
  }
}
