package sluice.enforcement.workqueue;

import java.util.List;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one traffic class and key, in order. While it has listed messages it is either
 * ready, or parked at one of its constraints. Guarded by its scheduler.
 */
final class SubQueue {
  final SubQueueRules rules;
  final long number;
  final ReadySubQueues.Flow flow;

  /** In the order in which they are checked. */
  final List<Constraint> constraints;

  /** The one among them that hears how its deliveries end, if any. */
  final @Nullable CircuitBreaker breaker;

  /** Whether it has any constraint besides a breaker, so that it may have to wait at any time. */
  final boolean isLimited;

  final TreeSet<ScheduledMessage> listed = new TreeSet<>(ScheduledMessage.IN_ORDER);

  /** The first of {@link #listed}, which the tree would have to search for. */
  @Nullable ScheduledMessage head;

  final RecentCount deliveries = new RecentCount();

  /** How many messages belong to it, listed or not. */
  int size;

  boolean isReady;
  @Nullable Constraint parkedAt;

  /** The constraint that it was parked at, until the next one there has been given its try. */
  @Nullable Constraint releasedFrom;

  // Sort keys, which must not change while it is in a set that is ordered by them.
  long headOrder;
  double parkedVirtualTime;
  long agesAtNanos;

  SubQueue(
      SubQueueRules rules, long number, ReadySubQueues.Flow flow, List<Constraint> constraints) {
    this.rules = rules;
    this.number = number;
    this.flow = flow;
    this.constraints = constraints;
    CircuitBreaker found = null;
    for (Constraint each : constraints) {
      found = each instanceof CircuitBreaker ? (CircuitBreaker) each : found;
    }
    breaker = found;
    isLimited = constraints.size() > (found == null ? 0 : 1);
  }

  static int byHead(SubQueue a, SubQueue b) {
    return a.headOrder != b.headOrder
        ? Long.compare(a.headOrder, b.headOrder)
        : Long.compare(a.number, b.number);
  }

  /** The order in which parked sub-queues get their try: as they would be served. */
  static int byTurn(SubQueue a, SubQueue b) {
    return a.rules.level != b.rules.level
        ? b.rules.level - a.rules.level
        : a.parkedVirtualTime != b.parkedVirtualTime
            ? Double.compare(a.parkedVirtualTime, b.parkedVirtualTime)
            : byHead(a, b);
  }

  static int byAgingTime(SubQueue a, SubQueue b) {
    return a.agesAtNanos != b.agesAtNanos
        ? Long.signum(a.agesAtNanos - b.agesAtNanos)
        : Long.compare(a.number, b.number);
  }
}
