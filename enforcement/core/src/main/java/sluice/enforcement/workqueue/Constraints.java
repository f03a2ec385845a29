package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.policy.model.Policy;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * The constraints of one queue, and the sub-queues that are parked at them. Guarded by its
 * scheduler, except where a method says otherwise.
 *
 * <p>Any number of sub-queues can be parked at one constraint. When that may have opened, only the
 * best is released; and whenever a released one has had its try and was not refused again, the next
 * follows. So the cost of a message does not grow with their number.
 */
final class Constraints {
  final Supplier<SharedLimits> limits;
  final LongSupplier clock;

  /** The client in whose name the queue waits at rate limiters. */
  final String client;

  private final ReadySubQueues ready;
  private final DispatchTrigger trigger;
  private final Map<String, Constraint> byName = new HashMap<>();

  /** They are kept while the queue is empty, or sorted again, since they hold its history. */
  private final Map<String, CircuitBreaker> breakers = new HashMap<>();

  private final Set<Constraint> woken = ConcurrentHashMap.newKeySet();
  private final TreeSet<Constraint> rechecks = new TreeSet<>(Constraint::byRecheckTime);

  /** Only one holds a grant at a time, so that unused grants cannot add up to a burst. */
  private @Nullable RateConstraint granted;

  private long made;
  private int parked;

  Constraints(
      ReadySubQueues ready,
      Supplier<SharedLimits> limits,
      LongSupplier clock,
      DispatchTrigger trigger,
      String client) {
    this.ready = ready;
    this.limits = limits;
    this.clock = clock;
    this.trigger = trigger;
    this.client = client;
  }

  /** The constraints for a new sub-queue. The rates come last, since they alone take something. */
  List<Constraint> join(SubQueueRules rules) {
    List<Constraint> own = new ArrayList<>(1);
    Policy pause = rules.pausedBy;
    if (pause != null) {
      own.add(join("pause " + pause.name, () -> new PauseConstraint(pause.name)));
    }
    CircuitBreaker breaker = breakerOf(rules);
    if (breaker != null) {
      own.add(join(breaker.name, () -> breaker));
    }
    for (LimitKey key : rules.inFlightLimits) {
      own.add(join("in-flight " + key, () -> new InFlightConstraint(key, limits)));
    }
    if (!rules.rateLimits.isEmpty()) {
      own.add(join("rates " + rules.rateLimits, () -> new RateConstraint(rules.rateLimits, this)));
    }
    return own;
  }

  void leave(SubQueue subQueue) {
    for (Constraint constraint : subQueue.constraints) {
      if (--constraint.subQueues == 0) {
        byName.remove(constraint.name);
        rechecks.remove(constraint);
        constraint.close();
      }
    }
  }

  private @Nullable CircuitBreaker breakerOf(SubQueueRules rules) {
    Policy from = rules.breakerFrom;
    if (from == null) {
      return null;
    }
    return breakers.computeIfAbsent(
        "breaker " + SubQueueRules.idOf(from) + from.breaker,
        name -> named(name, new CircuitBreaker(Objects.requireNonNull(from.breaker), from.name)));
  }

  Collection<CircuitBreaker> breakers() {
    return breakers.values();
  }

  /** Forgets the breakers that have nothing to tell, since the policy may no longer have them. */
  void startOver() {
    breakers.values().removeIf(breaker -> !breaker.isOpen() && breaker.subQueues == 0);
  }

  /** Whether the message may go. If not, its sub-queue is parked. */
  boolean admit(ScheduledMessage message, long nowNanos) {
    SubQueue subQueue = message.subQueue;
    for (Constraint constraint : subQueue.constraints) {
      long waitNanos = constraint.nanosUntilOpen(message, nowNanos);
      if (waitNanos > 0) {
        if (subQueue.releasedFrom == constraint) {
          subQueue.releasedFrom = null;
        }
        ready.remove(subQueue);
        park(subQueue, constraint);
        rechecks.remove(constraint);
        constraint.recheckNanos = nowNanos + waitNanos;
        rechecks.add(constraint);
        releaseNextAfter(subQueue);
        return false;
      }
    }
    return true;
  }

  void park(SubQueue subQueue, Constraint constraint) {
    subQueue.parkedAt = constraint;
    subQueue.parkedVirtualTime = ready.virtualTimeOf(subQueue);
    constraint
        .parked
        .computeIfAbsent(subQueue.flow.band, band -> new TreeSet<>(SubQueue::byTurn))
        .add(subQueue);
    parked++;
  }

  void unpark(SubQueue subQueue) {
    Constraint constraint = Objects.requireNonNull(subQueue.parkedAt);
    TreeSet<SubQueue> others = Objects.requireNonNull(constraint.parked.get(subQueue.flow.band));
    others.remove(subQueue);
    if (others.isEmpty()) {
      constraint.parked.remove(subQueue.flow.band);
    }
    subQueue.parkedAt = null;
    parked--;
  }

  /** Notes that a sub-queue has had its try, so that the next one at its constraint gets one. */
  void releaseNextAfter(SubQueue subQueue) {
    Constraint constraint = subQueue.releasedFrom;
    if (constraint != null) {
      subQueue.releasedFrom = null;
      releaseBest(constraint, subQueue.flow.band);
    }
  }

  /** Gives a try to those whose constraint was woken, or is due to be asked again. */
  void releaseDue(long nowNanos) {
    while (!rechecks.isEmpty() && rechecks.first().recheckNanos - nowNanos <= 0) {
      release(Objects.requireNonNull(rechecks.pollFirst()));
    }
    if (!woken.isEmpty()) {
      for (Iterator<Constraint> each = woken.iterator(); each.hasNext(); ) {
        Constraint constraint = each.next();
        each.remove();
        release(constraint);
      }
    }
  }

  long nanosUntilRecheck(long nowNanos) {
    return rechecks.isEmpty() ? Long.MAX_VALUE : rechecks.first().recheckNanos - nowNanos;
  }

  boolean anyParked() {
    return parked > 0;
  }

  /** Notes that a constraint may have opened. Any thread may call, under any lock. */
  void woken(Constraint constraint, Runnable afterDispatch) {
    woken.add(constraint);
    trigger.wake(afterDispatch);
  }

  void grant(RateConstraint constraint) {
    endGrant();
    granted = constraint;
  }

  void endGrant() {
    if (granted != null) {
      granted.refund();
      granted = null;
    }
  }

  @Nullable LimiterChain grantedTo(SubQueue subQueue) {
    return granted != null && subQueue.constraints.contains(granted) ? granted.granted : null;
  }

  private void release(Constraint constraint) {
    for (ReadySubQueues.Band band : new ArrayList<>(constraint.parked.keySet())) {
      releaseBest(constraint, band);
    }
  }

  private void releaseBest(Constraint constraint, ReadySubQueues.Band band) {
    TreeSet<SubQueue> waiting = constraint.parked.get(band);
    if (waiting != null) {
      SubQueue best = waiting.first();
      unpark(best);
      best.releasedFrom = constraint;
      ready.add(best);
    }
  }

  private Constraint join(String name, Supplier<Constraint> fresh) {
    Constraint constraint = byName.computeIfAbsent(name, unused -> named(name, fresh.get()));
    constraint.subQueues++;
    return constraint;
  }

  private <T extends Constraint> T named(String name, T constraint) {
    constraint.name = name;
    constraint.number = ++made;
    constraint.wake = () -> woken(constraint, () -> {});
    return constraint;
  }
}
