package sluice.enforcement.schedule;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.enforcement.queue.BinnedQueue;
import sluice.policy.model.Importance;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.SchedulingSettings;

/**
 * Decides which waiting sender goes next, by granting reservations as the rate limiters allow. Any
 * thread submits; one thread calls {@link #step}, and owns all other state.
 *
 * <p>A reservation waits at the first limiter of its chain that is not clear, and pays nothing
 * while it waits, so it blocks no gate that could go. When it wins there and every other limiter is
 * clear, it is granted and pays them all. Otherwise it moves to the limiter that is in its way.
 *
 * <p>Two busy limiters would seldom be clear at the same moment, and the outer one's order would
 * undo the inner one's. So one winner per class queue, its prepaid reservation, pays the inner
 * limiter before it moves outward.
 */
public final class Scheduler {
  /**
   * A gate with a backlog gets what the buckets hold plus what they earn in this time. The debt
   * keeps others out while the gate wakes, sends and asks again, and small messages share one wake.
   */
  private static final long QUANTUM_NANOS = MILLISECONDS.toNanos(2);

  private static final int MAX_REQUESTS_PER_STEP = 1024;

  /** Far above what a step needs. Past it, failing open is better than spinning with gates shut. */
  private static final int MAX_SERVES_PER_RESERVATION = 1000;

  private final BinnedQueue<Runnable> requests = new BinnedQueue<>();
  private final Runnable signal;

  /**
   * Each reservation from its submission until its wake. Any thread may read it, so that any can
   * {@link #abort}.
   */
  private final Set<Reservation> filed = ConcurrentHashMap.newKeySet();

  private final TreeSet<RateLimiter> due =
      new TreeSet<>(
          (a, b) ->
              a.dueNanos != b.dueNanos
                  ? Long.signum(a.dueNanos - b.dueNanos)
                  : Long.compare(a.dueOrder, b.dueOrder));
  private volatile PolicySnapshot snapshot = PolicySnapshot.OFF;
  private volatile SchedulingSettings scheduling = SchedulingSettings.DEFAULT;
  private volatile boolean aborted;
  private volatile @Nullable Scheduler successor;
  private long nowNanos;
  private long dueOrders;
  private long arrivals;

  /**
   * Starts with nothing waiting.
   *
   * @param signal run after each request, so that {@link #step} runs again
   */
  public Scheduler(Runnable signal) {
    this.signal = signal;
  }

  /** Sends every waiting gate back to ask under the new snapshot. */
  public void adopt(PolicySnapshot next) {
    snapshot = next;
    request(Importance.HIGHEST, this::releaseAll);
  }

  /** Sets the weights for all that follows. Those who wait keep their places. */
  public void weigh(SchedulingSettings next) {
    scheduling = next;
  }

  /** Changes a limiter's rate. Those who wait keep their places. */
  public void pace(RateLimiter limiter, double perSecond) {
    request(
        Importance.HIGHEST,
        () -> {
          limiter.bucket.pace(perSecond, nowNanos);
          if (limiter.wfq != null) {
            schedule(limiter, 0);
          }
        });
  }

  public void submit(Reservation reservation) {
    filed.add(reservation);
    request(reservation.chain.importance, () -> arrive(reservation));
    if (aborted) {
      abort(); // The abort may have missed this reservation.
    }
  }

  void withdraw(Reservation reservation) {
    request(reservation.chain.importance, () -> abandon(reservation));
  }

  /** Notes that a granted reservation is over, and refunds what it left. */
  void settle(Reservation reservation, long bytes, int messages) {
    request(
        reservation.chain.importance,
        () -> {
          for (RateLimiter limiter : reservation.chain.limiters) {
            if (limiter.wfq != null) {
              limiter.wfq.stopExpecting(reservation, nowNanos);
            }
            refund(limiter, reservation, limiter.cost(bytes, messages));
          }
          if (reservation.wonByGuarantee) {
            requireNonNull(reservation.chain.guarantee).refund((double) bytes);
          }
        });
  }

  /** Does all that is due. Returns the nanoseconds until more is, or {@link Long#MAX_VALUE}. */
  public long step(long nowNanos) {
    if (aborted) {
      return Long.MAX_VALUE;
    }
    this.nowNanos = nowNanos;
    int handled = 0;
    for (Runnable request;
        handled < MAX_REQUESTS_PER_STEP && (request = requests.poll()) != null;
        handled++) {
      request.run();
    }
    long servesLeft = MAX_SERVES_PER_RESERVATION * (filed.size() + due.size() + 1L);
    while (!due.isEmpty() && due.first().dueNanos - nowNanos <= 0) {
      if (servesLeft-- == 0) {
        throw new IllegalStateException("turns move between stages without end");
      }
      RateLimiter limiter = requireNonNull(due.pollFirst());
      limiter.scheduled = false;
      serve(limiter);
    }
    if (handled == MAX_REQUESTS_PER_STEP) {
      return 0;
    }
    return due.isEmpty() ? Long.MAX_VALUE : due.first().dueNanos - nowNanos;
  }

  /**
   * Frees every waiting gate, and all that come later. Any thread may call, also while a step
   * hangs, since it touches none of the limiters' state.
   */
  public void abort() {
    aborted = true;
    for (Reservation reservation : filed.toArray(new Reservation[0])) {
      if (filed.remove(reservation)) {
        try {
          reservation.releaseAfterFault();
        } catch (RuntimeException | Error wakeFailed) {
          // The fault that led here is reported, and the other gates must still be woken.
        }
      }
    }
  }

  /**
   * After {@link #abort}: makes the scheduler that takes over. Its limiters must be new too, since
   * this one may have left them half changed, or may still be at work on them.
   */
  public Scheduler replace() {
    Scheduler next = new Scheduler(signal);
    successor = next;
    return next;
  }

  /** This one, or the last of those that took over from it. */
  Scheduler current() {
    Scheduler last = this;
    for (Scheduler next; (next = last.successor) != null; ) {
      last = next;
    }
    return last;
  }

  /** Takes over the chain's limiters. False if an earlier scheduler has used one of them. */
  private boolean claim(LimiterChain chain) {
    for (RateLimiter limiter : chain.limiters) {
      if (limiter.owner != null && limiter.owner != this) {
        return false;
      }
      limiter.owner = this;
    }
    return true;
  }

  private void request(int importance, Runnable request) {
    if (!aborted) {
      requests.offer(importance, request);
      signal.run();
    }
  }

  private void releaseAll() {

    List<Reservation> waiting = new ArrayList<>(filed);
    waiting.removeIf(reservation -> reservation.waitsAt == null);
    waiting.sort(Comparator.comparingLong(reservation -> reservation.arrival));
    for (Reservation reservation : waiting) {
      WfqScheduler wfq = requireNonNull(reservation.waitsAt).wfq;
      reservation.release();
      abandon(reservation);
      requireNonNull(wfq).forgetIdleGuarantees();
    }
  }

  private void arrive(Reservation reservation) {
    if (reservation.chain.snapshot != snapshot
        || !reservation.isWaiting()
        || !claim(reservation.chain)) {
      reservation.release();
      filed.remove(reservation);
    } else {
      reservation.arrival = arrivals++;
      moveOn(reservation, null, null);
    }
  }

  private void serve(RateLimiter limiter) {
    WfqScheduler wfq = requireNonNull(limiter.wfq);
    while (wfq.isActive()) {
      boolean open = limiter.bucket.isOpen(nowNanos) || wfq.shiftLongDebt(scheduling, nowNanos);
      ClassQueue classQueue = open ? wfq.next(scheduling, nowNanos) : null;
      if (classQueue == null) {
        long wait =
            Math.min(
                open ? Long.MAX_VALUE : limiter.bucket.debtNanos(nowNanos),
                wfq.nanosToNextChange(nowNanos));
        if (wait != Long.MAX_VALUE) {
          schedule(limiter, Math.max(1, wait));
        }
        return; // Without a timer it waits for a prepaid reservation, whose next move schedules it.
      }
      if (classQueue.debt > 0) {
        wfq.payDebt(classQueue, scheduling, nowNanos);
      } else {
        Reservation winner = classQueue.reservations.serve();
        wfq.remove(winner);

        winner.wonByGuarantee =
            classQueue.guarantee != null || (winner.wonByGuarantee && winner.hasPrepaid());
        moveOn(winner, limiter, classQueue);
      }
      wfq.noteService(nowNanos);
    }
    limiter.contended = false;
  }

  /** Grants the reservation, or queues it at the first limiter that is in its way. */
  private void moveOn(
      Reservation reservation, @Nullable RateLimiter wonAt, @Nullable ClassQueue wonIn) {
    reservation.waitsAt = null;
    RateLimiter[] limiters = reservation.chain.limiters;
    for (int index = 0; index < limiters.length; index++) {
      if (reservation.prepaid[index]) {
        schedule(limiters[index], 0);
      }
    }
    if (reservation.wonNanos != nowNanos) {
      reservation.wonNanos = nowNanos;
      Arrays.fill(reservation.won, false);
    }
    int won = reservation.chain.indexOf(wonAt);
    if (wonIn != null) {
      reservation.won[won] = true;
      reservation.wonIn[won] = wonIn;
    }
    for (int index = 0; index < limiters.length; index++) {
      if (index != won && isInTheWay(index, reservation)) {
        if (index > won && wonIn != null && wonIn.prepaidReservation == null) {
          wonIn.prepaidReservation = reservation;
          reservation.prepaid[won] = true;
          charge(limiters[won], reservation, limiters[won].cost(reservation.firstBytes, 1));
        }
        enqueue(reservation, limiters[index]);
        return;
      }
    }
    grant(reservation);
  }

  private boolean isInTheWay(int index, Reservation reservation) {
    RateLimiter limiter = reservation.chain.limiters[index];
    // Having just beaten those who wait there, it need not queue behind them again.
    boolean clear =
        reservation.won[index] ? limiter.bucket.isOpen(nowNanos) : limiter.isClear(nowNanos);
    return !clear && !reservation.prepaid[index];
  }

  private void enqueue(Reservation reservation, RateLimiter limiter) {
    if (limiter.wfq == null || limiter.wfq.isOver(nowNanos)) {
      limiter.wfq = new WfqScheduler(limiter, nowNanos);
    }
    limiter.wfq.add(reservation, scheduling);
    limiter.noteWait();
    reservation.waitsAt = limiter;
    schedule(limiter, 0);
  }

  private void grant(Reservation reservation) {
    TokenBucket guarantee = reservation.wonByGuarantee ? reservation.chain.guarantee : null;
    int messages =
        guarantee == null
            ? reservation.backlog
            : affordable(guarantee, reservation.firstBytes, reservation.backlog);
    RateLimiter[] limiters = reservation.chain.limiters;
    for (int index = 0; index < limiters.length; index++) {
      RateLimiter limiter = limiters[index];
      int paid = reservation.prepaid[index] ? 1 : 0;
      messages =
          affordable(limiter.bucket, limiter.cost(reservation.firstBytes, 1), messages, paid);
    }
    if (!reservation.grant(messages)) {
      abandon(reservation);
      return;
    }
    for (int index = 0; index < limiters.length; index++) {
      RateLimiter limiter = limiters[index];
      int unpaid = messages - (reservation.prepaid[index] ? 1 : 0);
      if (unpaid > 0) {
        charge(limiter, reservation, limiter.cost(unpaid * reservation.firstBytes, unpaid));
      }
      if (limiter.wfq != null && messages < reservation.backlog) {
        limiter.wfq.expectBack(reservation, nowNanos);
      }
    }
    if (guarantee != null) {
      guarantee.charge((double) (messages * reservation.firstBytes), nowNanos);
    }
    reservation.wake();
    finish(reservation);
  }

  private int affordable(TokenBucket bucket, long costEach, int most) {
    return affordable(bucket, costEach, most, 0);
  }

  private int affordable(TokenBucket bucket, long costEach, int most, int alreadyPaid) {
    double messages =
        alreadyPaid + Math.ceil(bucket.unitsWithin(QUANTUM_NANOS, nowNanos) / (double) costEach);
    return (int) Math.max(1, Math.min(most, messages));
  }

  /** Removes a reservation that will not be granted, and refunds what it paid in advance. */
  private void abandon(Reservation reservation) {
    RateLimiter limiter = reservation.waitsAt;
    if (limiter != null) {
      requireNonNull(limiter.wfq).remove(reservation);
      reservation.waitsAt = null;
      schedule(limiter, 0);
    }
    for (int index = 0; index < reservation.prepaid.length; index++) {
      if (reservation.prepaid[index]) {
        RateLimiter paid = reservation.chain.limiters[index];
        refund(paid, reservation, paid.cost(reservation.firstBytes, 1));
      }
    }
    finish(reservation);
  }

  private void finish(Reservation reservation) {
    filed.remove(reservation);
    for (int index = 0; index < reservation.prepaid.length; index++) {
      if (reservation.prepaid[index]) {
        reservation.prepaid[index] = false;
        requireNonNull(reservation.wonIn[index]).prepaidReservation = null;
      }
    }
  }

  private void charge(RateLimiter limiter, Reservation reservation, long units) {
    if (limiter.wfq == null || limiter.wfq.isOver(nowNanos)) {
      limiter.charge((double) units, reservation.chain.importance, nowNanos);
    } else {
      limiter.wfq.charge(reservation, (double) units, scheduling, nowNanos);
    }
  }

  private void refund(RateLimiter limiter, Reservation reservation, long units) {
    if (limiter.wfq == null) {
      limiter.bucket.refund((double) units);
    } else {
      limiter.wfq.refund(reservation, (double) units, scheduling);
      schedule(limiter, 0);
    }
  }

  private void schedule(RateLimiter limiter, long delayNanos) {
    if (limiter.scheduled) {
      if (limiter.dueNanos - nowNanos <= delayNanos) {
        return;
      }
      due.remove(limiter);
    }
    limiter.scheduled = true;
    limiter.dueNanos = nowNanos + delayNanos;
    limiter.dueOrder = dueOrders++;
    due.add(limiter);
  }
}
