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
import sluice.policy.model.Scheduling;
import sluice.policy.model.Snapshot;

/**
 * Hands out turns. Any thread submits; one thread calls {@link #step}, and owns all other state.
 *
 * <p>A turn waits at the first stage of its route that is not clear, and pays nothing while it
 * waits, so it blocks no flow that could go. When it wins there and every other stage is clear, it
 * is granted and pays them all. Otherwise it moves to the stage that is in its way.
 *
 * <p>Two busy stages would seldom be clear at the same moment, and the outer one's order would undo
 * the inner one's. So one winner per line, its envoy, pays the inner stage before it moves outward.
 */
public final class Scheduler {
  /**
   * A flow with a backlog gets what the stages hold plus this much of their future. The debt keeps
   * others out while the flow wakes, sends and asks again, and small messages share one wake.
   */
  private static final long QUANTUM_NANOS = MILLISECONDS.toNanos(2);

  private static final int MAX_REQUESTS_PER_STEP = 1024;

  /** Far above what a step needs. Past it, failing open is better than spinning with gates shut. */
  private static final int MAX_SERVES_PER_TURN = 1000;

  private final BinnedQueue<Runnable> requests = new BinnedQueue<>();
  private final Runnable signal;

  /** From its filing until its wake. Any thread may read it, so that any can {@link #abort}. */
  private final Set<Turn> filed = ConcurrentHashMap.newKeySet();

  private final TreeSet<Stage> due =
      new TreeSet<>(
          (a, b) ->
              a.dueNanos != b.dueNanos
                  ? Long.signum(a.dueNanos - b.dueNanos)
                  : Long.compare(a.dueOrder, b.dueOrder));
  private volatile Snapshot snapshot = Snapshot.OFF;
  private volatile Scheduling scheduling = Scheduling.DEFAULT;
  private volatile boolean aborted;
  private volatile @Nullable Scheduler successor;
  private long nowNanos;
  private long dueOrders;
  private long arrivals;

  /** Takes the signal to give after each request, so that {@link #step} runs again. */
  public Scheduler(Runnable signal) {
    this.signal = signal;
  }

  /** Sends every waiting flow back to ask under the new snapshot. */
  public void adopt(Snapshot next) {
    snapshot = next;
    request(Importance.HIGHEST, this::releaseAll);
  }

  /** Takes the weights for all that follows. Those who wait keep their places. */
  public void weigh(Scheduling next) {
    scheduling = next;
  }

  /** Changes a stage's rate. Those who wait keep their places. */
  public void pace(Stage stage, double perSecond) {
    request(
        Importance.HIGHEST,
        () -> {
          stage.bucket.pace(perSecond, nowNanos);
          if (stage.contest != null) {
            schedule(stage, 0);
          }
        });
  }

  public void submit(Turn turn) {
    filed.add(turn);
    request(turn.route.importance, () -> arrive(turn));
    if (aborted) {
      abort(); // It may have missed this one.
    }
  }

  void withdraw(Turn turn) {
    request(turn.route.importance, () -> abandon(turn));
  }

  /** Hears that a granted turn is over, and takes back what it left. */
  void settle(Turn turn, long bytes, int messages) {
    request(
        turn.route.importance,
        () -> {
          for (Stage stage : turn.route.stages) {
            if (stage.contest != null) {
              stage.contest.stopExpecting(turn, nowNanos);
            }
            refund(stage, turn, stage.cost(bytes, messages));
          }
          if (turn.wonByGuarantee) {
            requireNonNull(turn.route.guarantee).refund((double) bytes);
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
    long servesLeft = MAX_SERVES_PER_TURN * (filed.size() + due.size() + 1L);
    while (!due.isEmpty() && due.first().dueNanos - nowNanos <= 0) {
      if (servesLeft-- == 0) {
        throw new IllegalStateException("turns move between stages without end");
      }
      Stage stage = requireNonNull(due.pollFirst());
      stage.scheduled = false;
      serve(stage);
    }
    if (handled == MAX_REQUESTS_PER_STEP) {
      return 0;
    }
    return due.isEmpty() ? Long.MAX_VALUE : due.first().dueNanos - nowNanos;
  }

  /**
   * Frees every waiting flow, and all that come later. Any thread may call, also while a step
   * hangs, since it touches none of the stages' state.
   */
  public void abort() {
    aborted = true;
    for (Turn turn : filed.toArray(new Turn[0])) {
      if (filed.remove(turn)) {
        try {
          turn.releaseAfterFault();
        } catch (RuntimeException | Error wakeFailed) {
          // The fault that led here is reported, and the other flows must still be woken.
        }
      }
    }
  }

  /**
   * After {@link #abort}: makes the scheduler that takes over. Its stages must be new too, since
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

  /** Takes over the route's stages. False if an earlier scheduler has used one of them. */
  private boolean claim(Route route) {
    for (Stage stage : route.stages) {
      if (stage.owner != null && stage.owner != this) {
        return false;
      }
      stage.owner = this;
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

    List<Turn> waiting = new ArrayList<>(filed);
    waiting.removeIf(turn -> turn.waitsAt == null);
    waiting.sort(Comparator.comparingLong(turn -> turn.arrival));
    for (Turn turn : waiting) {
      Contest contest = requireNonNull(turn.waitsAt).contest;
      turn.release();
      abandon(turn);
      requireNonNull(contest).forgetIdleGuarantees();
    }
  }

  private void arrive(Turn turn) {
    if (turn.route.snapshot != snapshot || !turn.isWaiting() || !claim(turn.route)) {
      turn.release();
      filed.remove(turn);
    } else {
      turn.arrival = arrivals++;
      moveOn(turn, null, null);
    }
  }

  private void serve(Stage stage) {
    Contest contest = requireNonNull(stage.contest);
    while (contest.isActive()) {
      boolean open = stage.bucket.isOpen(nowNanos) || contest.shiftLongDebt(scheduling, nowNanos);
      Line line = open ? contest.next(scheduling, nowNanos) : null;
      if (line == null) {
        long wait =
            Math.min(
                open ? Long.MAX_VALUE : stage.bucket.debtNanos(nowNanos),
                contest.nanosToNextChange(nowNanos));
        if (wait != Long.MAX_VALUE) {
          schedule(stage, Math.max(1, wait));
        }
        return; // Without a timer it waits for an envoy, whose next move schedules it.
      }
      if (line.debt > 0) {
        contest.payDebt(line, scheduling, nowNanos);
      } else {
        Turn winner = line.turns.serve();
        contest.remove(winner);

        winner.wonByGuarantee =
            line.guarantee != null || (winner.wonByGuarantee && winner.hasPrepaid());
        moveOn(winner, stage, line);
      }
      contest.noteService(nowNanos);
    }
    stage.contended = false;
  }

  /** Grants the turn, or puts it in line at the first stage that is in its way. */
  private void moveOn(Turn turn, @Nullable Stage wonAt, @Nullable Line wonIn) {
    turn.waitsAt = null;
    Stage[] stages = turn.route.stages;
    for (int place = 0; place < stages.length; place++) {
      if (turn.prepaid[place]) {
        schedule(stages[place], 0);
      }
    }
    if (turn.wonNanos != nowNanos) {
      turn.wonNanos = nowNanos;
      Arrays.fill(turn.won, false);
    }
    int won = turn.route.placeOf(wonAt);
    if (wonIn != null) {
      turn.won[won] = true;
      turn.wonIn[won] = wonIn;
    }
    for (int place = 0; place < stages.length; place++) {
      if (place != won && isInTheWay(place, turn)) {
        if (place > won && wonIn != null && wonIn.envoy == null) {
          wonIn.envoy = turn;
          turn.prepaid[won] = true;
          charge(stages[won], turn, stages[won].cost(turn.firstBytes, 1));
        }
        enqueue(turn, stages[place]);
        return;
      }
    }
    grant(turn);
  }

  private boolean isInTheWay(int place, Turn turn) {
    Stage stage = turn.route.stages[place];
    // Having just beaten those who wait there, it need not queue behind them again.
    boolean clear = turn.won[place] ? stage.bucket.isOpen(nowNanos) : stage.isClear(nowNanos);
    return !clear && !turn.prepaid[place];
  }

  private void enqueue(Turn turn, Stage stage) {
    if (stage.contest == null || stage.contest.isOver(nowNanos)) {
      stage.contest = new Contest(stage, nowNanos);
    }
    stage.contest.add(turn, scheduling);
    stage.noteWait();
    turn.waitsAt = stage;
    schedule(stage, 0);
  }

  private void grant(Turn turn) {
    TokenBucket guarantee = turn.wonByGuarantee ? turn.route.guarantee : null;
    int messages =
        guarantee == null ? turn.backlog : affordable(guarantee, turn.firstBytes, turn.backlog);
    Stage[] stages = turn.route.stages;
    for (int place = 0; place < stages.length; place++) {
      Stage stage = stages[place];
      int paid = turn.prepaid[place] ? 1 : 0;
      messages = affordable(stage.bucket, stage.cost(turn.firstBytes, 1), messages, paid);
    }
    if (!turn.grant(messages)) {
      abandon(turn);
      return;
    }
    for (int place = 0; place < stages.length; place++) {
      Stage stage = stages[place];
      int unpaid = messages - (turn.prepaid[place] ? 1 : 0);
      if (unpaid > 0) {
        charge(stage, turn, stage.cost(unpaid * turn.firstBytes, unpaid));
      }
      if (stage.contest != null && messages < turn.backlog) {
        stage.contest.expectBack(turn, nowNanos);
      }
    }
    if (guarantee != null) {
      guarantee.charge((double) (messages * turn.firstBytes), nowNanos);
    }
    turn.wake();
    finish(turn);
  }

  private int affordable(TokenBucket bucket, long costEach, int most) {
    return affordable(bucket, costEach, most, 0);
  }

  private int affordable(TokenBucket bucket, long costEach, int most, int alreadyPaid) {
    double messages =
        alreadyPaid + Math.ceil(bucket.unitsWithin(QUANTUM_NANOS, nowNanos) / (double) costEach);
    return (int) Math.max(1, Math.min(most, messages));
  }

  /** Takes a turn out of the running and returns what it paid in advance. */
  private void abandon(Turn turn) {
    Stage stage = turn.waitsAt;
    if (stage != null) {
      requireNonNull(stage.contest).remove(turn);
      turn.waitsAt = null;
      schedule(stage, 0);
    }
    for (int place = 0; place < turn.prepaid.length; place++) {
      if (turn.prepaid[place]) {
        Stage paid = turn.route.stages[place];
        refund(paid, turn, paid.cost(turn.firstBytes, 1));
      }
    }
    finish(turn);
  }

  private void finish(Turn turn) {
    filed.remove(turn);
    for (int place = 0; place < turn.prepaid.length; place++) {
      if (turn.prepaid[place]) {
        turn.prepaid[place] = false;
        requireNonNull(turn.wonIn[place]).envoy = null;
      }
    }
  }

  private void charge(Stage stage, Turn turn, long units) {
    if (stage.contest == null || stage.contest.isOver(nowNanos)) {
      stage.charge((double) units, turn.route.importance, nowNanos);
    } else {
      stage.contest.charge(turn, (double) units, scheduling, nowNanos);
    }
  }

  private void refund(Stage stage, Turn turn, long units) {
    if (stage.contest == null) {
      stage.bucket.refund((double) units);
    } else {
      stage.contest.refund(turn, (double) units, scheduling);
      schedule(stage, 0);
    }
  }

  private void schedule(Stage stage, long delayNanos) {
    if (stage.scheduled) {
      if (stage.dueNanos - nowNanos <= delayNanos) {
        return;
      }
      due.remove(stage);
    }
    stage.scheduled = true;
    stage.dueNanos = nowNanos + delayNanos;
    stage.dueOrder = dueOrders++;
    due.add(stage);
  }
}
