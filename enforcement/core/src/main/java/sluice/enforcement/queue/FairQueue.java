package sluice.enforcement.queue;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * Fair queueing among clients, FIFO within each. Not thread-safe.
 *
 * <p>Each client has a tag that grows with what it is charged. The one whose next item would leave
 * it the lowest tag goes next, so a small item does not wait for a round of large ones. A client
 * that was away comes back at the tag last served: it has saved nothing up.
 */
public final class FairQueue<T> {
  private static final int MIN_CLEANUP_SIZE = 64;

  private final Map<String, Member<T>> members = new HashMap<>();
  private final TreeSet<Member<T>> waiting =
      new TreeSet<>(
          Comparator.<Member<T>>comparingDouble(m -> m.finishTag)
              .thenComparingLong(m -> m.arrival));
  private double servedTag;
  private long arrivals;
  private int cleanupSize = MIN_CLEANUP_SIZE;

  public boolean isEmpty() {
    return waiting.isEmpty();
  }

  /**
   * Adds an item behind the client's others.
   *
   * @param credit how much of its unused share a returning client may keep
   */
  public void add(String client, T item, double cost, double credit) {
    Member<T> member = member(client);
    member.items.put(item, cost);
    if (member.items.size() == 1) {
      // One that left unserved, as at a reload, keeps the lead that its wait had earned.
      member.tag =
          Math.max(member.tag, servedTag - Math.max(credit, member.leftAtTag - member.tag));
      enqueue(member);
    }
  }

  /** The item whose turn it is. It stays until it is removed. */
  public T serve() {
    Member<T> first = waiting.first();
    servedTag = Math.max(servedTag, first.tag);
    return first.items.keySet().iterator().next();
  }

  public void remove(String client, T item) {
    Member<T> member = members.get(client);
    if (member != null && member.items.remove(item) != null) {
      waiting.remove(member);
      member.leftAtTag = servedTag;
      enqueue(member);
    }
  }

  /** Moves the client back by what it used, or with a negative cost forward again. */
  public void charge(String client, double cost) {
    Member<T> member = member(client);
    if (!member.items.isEmpty()) {
      waiting.remove(member);
    }
    member.tag =
        cost > 0 ? member.tag + cost : Math.max(member.tag + cost, Math.min(member.tag, servedTag));
    enqueue(member);
  }

  /** The clients that it remembers, waiting or not. */
  int size() {
    return members.size();
  }

  /** Puts a member that is not in the waiting set into it, if it has any items. */
  private void enqueue(Member<T> member) {
    if (!member.items.isEmpty()) {
      member.finishTag = member.tag + member.items.values().iterator().next();
      member.arrival = arrivals++;
      waiting.add(member);
    }
  }

  private Member<T> member(String client) {
    Member<T> member = members.get(client);
    if (member == null) {
      cleanUpIfLarge();
      member = new Member<>(servedTag);
      members.put(client, member);
    }
    member.seen = true;
    return member;
  }

  /** Forgets clients that did nothing between two clean-ups. */
  private void cleanUpIfLarge() {
    if (members.size() >= cleanupSize) {
      members.values().removeIf(member -> !member.seen && member.items.isEmpty());
      members.values().forEach(member -> member.seen = false);
      cleanupSize =
          members.size() + Math.max(MIN_CLEANUP_SIZE, waiting.size() + members.size() / 4);
    }
  }

  private static final class Member<T> {
    /** With the cost of each. */
    final Map<T, Double> items = new LinkedHashMap<>(2);

    double tag;
    double finishTag;
    double leftAtTag;
    long arrival;
    boolean seen;

    Member(double tag) {
      this.tag = tag;
    }
  }
}
