package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.SchedulingSettings;

/**
 * Weighted fair queueing among the requests that wait at one rate limiter. Guarantees go first,
 * then importance (strictly, or by start-time fair queueing on the weights), then clients. Belongs
 * to the scheduler's thread.
 */
final class WfqScheduler {
  /**
   * A gate that is absent only while it sends keeps up to this much of the limiter's time as
   * credit.
   */
  private static final long CREDIT_NANOS = MILLISECONDS.toNanos(100);

  /** After this long without a wait, past shares no longer count. */
  private static final long QUIET_NANOS = MILLISECONDS.toNanos(100);

  /**
   * A gate with a backlog has no reservation waiting while it wakes and sends. If it would be next,
   * the limiter waits this long for it; otherwise every slow wake would hand its share to a less
   * important class.
   */
  private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(8);

  private static final long INSTALMENT_NANOS = RateLimiter.LONG_DEBT_NANOS / 2;

  private final RateLimiter limiter;
  private final TokenBucket bucket;

  /** Guarantees first, then by falling importance. */
  private final List<ClassQueue> classQueues = new ArrayList<>();

  private double servedTag;
  private long quietAtNanos;
  private long shiftedAtNanos;

  /** The guarantee under which the bucket's present debt was run up, if any. */
  private @Nullable ClassQueue indebtedGuarantee;

  WfqScheduler(RateLimiter limiter, long nowNanos) {
    this.limiter = limiter;
    this.bucket = limiter.bucket;
    this.quietAtNanos = nowNanos + QUIET_NANOS;
  }

  boolean isActive() {
    for (ClassQueue classQueue : classQueues) {
      if (classQueue.isActive()) {
        return true;
      }
    }
    return false;
  }

  boolean isOver(long nowNanos) {
    return nowNanos - quietAtNanos > 0
        && classQueues.stream()
            .noneMatch(
                classQueue -> classQueue.isActive() || classQueue.prepaidReservation != null);
  }

  /**
   * Queues a reservation. One with a guarantee joins two class queues, and leaves both when either
   * is served.
   */
  void add(Reservation reservation, SchedulingSettings scheduling) {
    LimiterChain chain = reservation.chain;
    double credit = reservation.continues ? bucket.unitsIn(CREDIT_NANOS) : 0;
    double cost = (double) limiter.cost(reservation.firstBytes, 1);
    ClassQueue classQueue = classQueue(chain.importance, null);
    if (!classQueue.isActive()) {
      classQueue.tag =
          Math.max(classQueue.tag, servedTag - credit / scheduling.weight(classQueue.importance));
    }
    classQueue.reservations.add(chain.client, reservation, cost, credit);
    if (chain.guarantee != null) {
      classQueue(chain.importance, chain.guarantee)
          .reservations
          .add(chain.client, reservation, cost, credit);
    }
  }

  void remove(Reservation reservation) {
    classQueues.forEach(
        classQueue -> classQueue.reservations.remove(reservation.chain.client, reservation));
  }

  /**
   * The class queue to serve, given that the bucket is open; null if all wait for something else.
   */
  @Nullable ClassQueue next(SchedulingSettings scheduling, long nowNanos) {
    ClassQueue best = null;
    ClassQueue owingGuarantee = null;
    for (ClassQueue classQueue : classQueues) {
      if (classQueue.guarantee != null) {
        if (isDue(classQueue, nowNanos)) {
          return classQueue;
        }
        owingGuarantee = classQueue.debt > 0 ? classQueue : owingGuarantee;
      } else if (classQueue.waitsForPrepaid()) {
        break; // Less important classes would only take its place in the process's queue.
      } else if ((classQueue.isActive() || classQueue.patienceNanos(nowNanos) > 0)
          && (best == null || (!scheduling.strict && classQueue.tag < best.tag))) {
        best = classQueue;
      }
    }
    if (best == null || !best.isActive()) {
      return best == null ? owingGuarantee : null;
    }
    servedTag = Math.max(servedTag, best.tag);
    return best;
  }

  void expectBack(Reservation reservation, long nowNanos) {
    ClassQueue classQueue = classQueue(reservation.chain.importance, null);
    classQueue.expected = reservation;
    classQueue.expectedByNanos =
        nowNanos
            + Math.min(RateLimiter.LONG_DEBT_NANOS, Math.max(0, bucket.debtNanos(nowNanos)))
            + PATIENCE_NANOS;
  }

  void stopExpecting(Reservation reservation, long nowNanos) {
    ClassQueue classQueue = classQueue(reservation.chain.importance, null);
    if (classQueue.expected == reservation) {
      classQueue.expected = null;
      classQueue.cameLate = nowNanos - classQueue.expectedByNanos > 0;
    }
  }

  /** Charges the limiter, and moves the reservation's class queue and client back by as much. */
  void charge(Reservation reservation, double units, SchedulingSettings scheduling, long nowNanos) {
    limiter.charge(units, reservation.chain.importance, nowNanos);
    ClassQueue classQueue = chargedQueueOf(reservation);
    classQueue.importance = reservation.chain.importance;
    classQueue.tag += units / scheduling.weight(classQueue.importance);
    classQueue.reservations.charge(reservation.chain.client, units);
    indebtedGuarantee = classQueue.guarantee != null ? classQueue : null;
  }

  void refund(Reservation reservation, double units, SchedulingSettings scheduling) {
    ClassQueue classQueue = chargedQueueOf(reservation);
    double forgiven = Math.min(classQueue.debt, units);
    classQueue.debt -= forgiven;
    classQueue.reservations.charge(reservation.chain.client, -units);
    takeBack(classQueue, units - forgiven, scheduling);
  }

  /** Keeps the shares alive until the bucket has been out of debt for a while. */
  void noteService(long nowNanos) {
    quietAtNanos = nowNanos + Math.max(0, bucket.debtNanos(nowNanos)) + QUIET_NANOS;
  }

  /**
   * If a long debt is in the way of something more important, moves it to the class queue that ran
   * it up.
   *
   * @return whether that opened the bucket
   */
  boolean shiftLongDebt(SchedulingSettings scheduling, long nowNanos) {
    if (!limiter.hasLongDebt(nowNanos) || !hasWaiterAbove(limiter.debtor, nowNanos)) {
      return false;
    }
    ClassQueue debtor =
        indebtedGuarantee != null && indebtedGuarantee.importance == limiter.debtor
            ? indebtedGuarantee
            : classQueue(limiter.debtor, null);
    double units = bucket.unitsIn(bucket.debtNanos(nowNanos) + 1);
    debtor.debt += units;
    shiftedAtNanos = nowNanos;
    takeBack(debtor, units, scheduling);
    if (debtor.guarantee != null) {
      debtor.guarantee.refund(units);
    }
    return bucket.isOpen(nowNanos);
  }

  /**
   * Lets the class queue pay its debt instead of sending: all at once, unless someone could need to
   * get in between.
   */
  void payDebt(ClassQueue classQueue, SchedulingSettings scheduling, long nowNanos) {
    // The reservation that a moved debt let through may have gone to another limiter, and will be
    // back.
    boolean inParts =
        classQueue.guarantee != null
            || shiftedAtNanos == nowNanos
            || hasWaiterAbove(classQueue.importance, nowNanos);
    double units =
        inParts ? Math.min(classQueue.debt, bucket.unitsIn(INSTALMENT_NANOS)) : classQueue.debt;
    if (classQueue.guarantee != null && classQueue.guarantee.isOpen(nowNanos)) {
      classQueue.guarantee.charge(units, nowNanos);
    }
    classQueue.debt -= units;
    classQueue.tag += units / scheduling.weight(classQueue.importance);
    limiter.charge(units, classQueue.importance, nowNanos);
    indebtedGuarantee = null;
  }

  /**
   * The time until a guarantee falls due or the wait for an expected gate ends, or {@link
   * Long#MAX_VALUE}.
   */
  long nanosToNextChange(long nowNanos) {
    long soonest = Long.MAX_VALUE;
    for (ClassQueue classQueue : classQueues) {
      long wait =
          classQueue.guarantee != null && classQueue.isActive()
              ? classQueue.guarantee.debtNanos(nowNanos)
              : classQueue.patienceNanos(nowNanos);
      soonest = wait > 0 ? Math.min(soonest, wait) : soonest;
    }
    return soonest;
  }

  /** Drops the class queues of guarantees that a reload may have removed. */
  void forgetIdleGuarantees() {
    classQueues.removeIf(
        classQueue ->
            classQueue.guarantee != null
                && !classQueue.isActive()
                && classQueue.prepaidReservation == null
                && classQueue != indebtedGuarantee);
  }

  /**
   * The class queue that let the reservation through here. Charging another could pile debt on one
   * that owes.
   */
  private ClassQueue chargedQueueOf(Reservation reservation) {
    ClassQueue wonIn = reservation.wonIn[reservation.chain.indexOf(limiter)];
    return wonIn != null && classQueues.contains(wonIn)
        ? wonIn
        : classQueue(reservation.chain.importance, null);
  }

  private void takeBack(ClassQueue classQueue, double units, SchedulingSettings scheduling) {
    bucket.refund(units);
    classQueue.tag =
        Math.max(
            classQueue.tag - units / scheduling.weight(classQueue.importance),
            Math.min(classQueue.tag, servedTag));
  }

  private boolean hasWaiterAbove(int importance, long nowNanos) {
    for (ClassQueue classQueue : classQueues) {
      if (classQueue.guarantee != null
          ? isDue(classQueue, nowNanos)
          : classQueue.importance > importance && classQueue.isActive()) {
        return true;
      }
    }
    return false;
  }

  private static boolean isDue(ClassQueue classQueue, long nowNanos) {
    return classQueue.guarantee != null
        && classQueue.isActive()
        && !classQueue.waitsForPrepaid()
        && classQueue.guarantee.isOpen(nowNanos);
  }

  private ClassQueue classQueue(int importance, @Nullable TokenBucket guarantee) {
    int position = 0;
    for (ClassQueue classQueue : classQueues) {
      if (classQueue.guarantee == guarantee
          && (guarantee != null || classQueue.importance == importance)) {
        return classQueue;
      }
      position +=
          classQueue.guarantee != null || (guarantee == null && classQueue.importance > importance)
              ? 1
              : 0;
    }
    ClassQueue classQueue = new ClassQueue(importance, guarantee, servedTag);
    classQueues.add(position, classQueue);
    return classQueue;
  }
}
