package sluice.enforcement.queue;

import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * Start-time fair queueing among clients (Goyal, Vin and Cheng, 1996), FIFO within each.
 *
 * <p>Each client has a tag that grows with what it is charged; the lowest tag goes next. A client
 * that was away comes back at the tag last served, so it goes soon but has saved nothing up. Not
 * thread-safe.
 */
public final class FairQueue<T> {
  private static final int MIN_SWEEP_SIZE = 64;

  private final Map<String, Member<T>> members = new HashMap<>();
  private final TreeSet<Member<T>> waiting =
      new TreeSet<>(
          Comparator.<Member<T>>comparingDouble(m -> m.tag).thenComparingLong(m -> m.arrival));
  private double servedTag;
  private long arrivals;
  private int sweepSize = MIN_SWEEP_SIZE;

  public boolean isEmpty() {
    return waiting.isEmpty();
  }

  /**
   * Adds an item behind the client's others.
   *
   * @param credit how much of its unused share a returning client may keep
   */
  public void add(String client, T item, double credit) {
    Member<T> member = member(client);
    if (member.items.isEmpty()) {
      member.tag = Math.max(member.tag, servedTag - credit);
      member.arrival = arrivals++;
      waiting.add(member);
    }
    member.items.add(item);
  }

  /** The item whose turn it is. It stays until it is removed. */
  public T serve() {
    Member<T> first = waiting.first();
    servedTag = Math.max(servedTag, first.tag);
    return first.items.iterator().next();
  }

  public void remove(String client, T item) {
    Member<T> member = members.get(client);
    if (member != null && member.items.remove(item) && member.items.isEmpty()) {
      waiting.remove(member);
    }
  }

  /** Moves the client back by what it used, or with a negative cost forward again. */
  public void charge(String client, double cost) {
    Member<T> member = member(client);
    boolean isWaiting = !member.items.isEmpty() && waiting.remove(member);
    member.tag =
        cost > 0 ? member.tag + cost : Math.max(member.tag + cost, Math.min(member.tag, servedTag));
    if (isWaiting) {
      member.arrival = arrivals++;
      waiting.add(member);
    }
  }

  /** The clients that it remembers, waiting or not. */
  int size() {
    return members.size();
  }

  private Member<T> member(String client) {
    Member<T> member = members.get(client);
    if (member == null) {
      sweepIfLarge();
      member = new Member<>(servedTag);
      members.put(client, member);
    }
    member.seen = true;
    return member;
  }

  /** Forgets clients that did nothing between two sweeps. */
  private void sweepIfLarge() {
    if (members.size() >= sweepSize) {
      members.values().removeIf(member -> !member.seen && member.items.isEmpty());
      members.values().forEach(member -> member.seen = false);
      sweepSize = members.size() + Math.max(MIN_SWEEP_SIZE, waiting.size() + members.size() / 4);
    }
  }

  private static final class Member<T> {
    final Set<T> items = new LinkedHashSet<>(2);
    double tag;
    long arrival;
    boolean seen;

    Member(double tag) {
      this.tag = tag;
    }
  }
}
