package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.Scheduling;

/**
 * Who waits at one stage, and who goes next: guarantees first, then importance (strictly, or by
 * start-time fair queueing on the weights), then clients. Belongs to the scheduler's thread.
 */
final class Contest {
  /** A flow that is away only while it sends keeps up to this much of the stage as credit. */
  private static final long CREDIT_NANOS = MILLISECONDS.toNanos(100);

  /** After this long without a wait, past shares no longer count. */
  private static final long QUIET_NANOS = MILLISECONDS.toNanos(100);

  /**
   * A backlogged flow is out of line while it wakes and sends. If it would be next, the stage waits
   * this long for it; otherwise every slow wake would hand its share to a lesser class.
   */
  private static final long PATIENCE_NANOS = MILLISECONDS.toNanos(8);

  private static final long INSTALMENT_NANOS = Stage.LONG_DEBT_NANOS / 2;

  private final Stage stage;
  private final TokenBucket bucket;

  /** Guarantees first, then by falling importance. */
  private final List<Line> lines = new ArrayList<>();

  private double servedTag;
  private long quietAtNanos;
  private long shiftedAtNanos;

  /** The guarantee under which the bucket's present debt was run up, if any. */
  private @Nullable Line indebtedGuarantee;

  Contest(Stage stage, long nowNanos) {
    this.stage = stage;
    this.bucket = stage.bucket;
    this.quietAtNanos = nowNanos + QUIET_NANOS;
  }

  boolean isActive() {
    for (Line line : lines) {
      if (line.isActive()) {
        return true;
      }
    }
    return false;
  }

  boolean isOver(long nowNanos) {
    return nowNanos - quietAtNanos > 0
        && lines.stream().noneMatch(line -> line.isActive() || line.envoy != null);
  }

  /** A guaranteed turn stands in two lines, and leaves both when one is served. */
  void add(Turn turn, Scheduling scheduling) {
    Route route = turn.route;
    double credit = turn.continues ? bucket.unitsIn(CREDIT_NANOS) : 0;
    double cost = (double) stage.cost(turn.firstBytes, 1);
    Line line = line(route.importance, null);
    if (!line.isActive()) {
      line.tag = Math.max(line.tag, servedTag - credit / scheduling.weight(line.importance));
    }
    line.turns.add(route.client, turn, cost, credit);
    if (route.guarantee != null) {
      line(route.importance, route.guarantee).turns.add(route.client, turn, cost, credit);
    }
  }

  void remove(Turn turn) {
    lines.forEach(line -> line.turns.remove(turn.route.client, turn));
  }

  /** The line to serve, given that the bucket is open; null if all wait for something else. */
  @Nullable Line next(Scheduling scheduling, long nowNanos) {
    Line best = null;
    Line owingGuarantee = null;
    for (Line line : lines) {
      if (line.guarantee != null) {
        if (isDue(line, nowNanos)) {
          return line;
        }
        owingGuarantee = line.debt > 0 ? line : owingGuarantee;
      } else if (line.waitsForEnvoy()) {
        break; // Less important lines would only take its place in the process's queue.
      } else if ((line.isActive() || line.patienceNanos(nowNanos) > 0)
          && (best == null || (!scheduling.strict && line.tag < best.tag))) {
        best = line;
      }
    }
    if (best == null || !best.isActive()) {
      return best == null ? owingGuarantee : null;
    }
    servedTag = Math.max(servedTag, best.tag);
    return best;
  }

  void expectBack(Turn turn, long nowNanos) {
    Line line = line(turn.route.importance, null);
    line.expected = turn;
    line.expectedByNanos =
        nowNanos
            + Math.min(Stage.LONG_DEBT_NANOS, Math.max(0, bucket.debtNanos(nowNanos)))
            + PATIENCE_NANOS;
  }

  void stopExpecting(Turn turn, long nowNanos) {
    Line line = line(turn.route.importance, null);
    if (line.expected == turn) {
      line.expected = null;
      line.cameLate = nowNanos - line.expectedByNanos > 0;
    }
  }

  /** Charges the stage, and moves the turn's line and client back by as much. */
  void charge(Turn turn, double units, Scheduling scheduling, long nowNanos) {
    stage.charge(units, turn.route.importance, nowNanos);
    Line line = lineOf(turn);
    line.importance = turn.route.importance;
    line.tag += units / scheduling.weight(line.importance);
    line.turns.charge(turn.route.client, units);
    indebtedGuarantee = line.guarantee != null ? line : null;
  }

  void refund(Turn turn, double units, Scheduling scheduling) {
    Line line = lineOf(turn);
    double forgiven = Math.min(line.debt, units);
    line.debt -= forgiven;
    line.turns.charge(turn.route.client, -units);
    takeBack(line, units - forgiven, scheduling);
  }

  /** Keeps the shares alive until the bucket has been out of debt for a while. */
  void noteService(long nowNanos) {
    quietAtNanos = nowNanos + Math.max(0, bucket.debtNanos(nowNanos)) + QUIET_NANOS;
  }

  /**
   * If a long debt is in the way of something more important, hands it to the line that ran it up.
   *
   * @return whether that opened the bucket
   */
  boolean shiftLongDebt(Scheduling scheduling, long nowNanos) {
    if (!stage.hasLongDebt(nowNanos) || !hasWaiterAbove(stage.debtor, nowNanos)) {
      return false;
    }
    Line debtor =
        indebtedGuarantee != null && indebtedGuarantee.importance == stage.debtor
            ? indebtedGuarantee
            : line(stage.debtor, null);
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
   * Uses the line's turn to pay its debt: all at once, unless someone could need to get in between.
   */
  void payDebt(Line line, Scheduling scheduling, long nowNanos) {
    // The turn that a shift let through may have gone to another stage, and will be back.
    boolean inParts =
        line.guarantee != null
            || shiftedAtNanos == nowNanos
            || hasWaiterAbove(line.importance, nowNanos);
    double units = inParts ? Math.min(line.debt, bucket.unitsIn(INSTALMENT_NANOS)) : line.debt;
    if (line.guarantee != null && line.guarantee.isOpen(nowNanos)) {
      line.guarantee.charge(units, nowNanos);
    }
    line.debt -= units;
    line.tag += units / scheduling.weight(line.importance);
    stage.charge(units, line.importance, nowNanos);
    indebtedGuarantee = null;
  }

  /** The time until a guarantee falls due or patience runs out, or {@link Long#MAX_VALUE}. */
  long nanosToNextChange(long nowNanos) {
    long soonest = Long.MAX_VALUE;
    for (Line line : lines) {
      long wait =
          line.guarantee != null && line.isActive()
              ? line.guarantee.debtNanos(nowNanos)
              : line.patienceNanos(nowNanos);
      soonest = wait > 0 ? Math.min(soonest, wait) : soonest;
    }
    return soonest;
  }

  /** Drops the lines of guarantees that a reload may have removed. */
  void forgetIdleGuarantees() {
    lines.removeIf(
        line ->
            line.guarantee != null
                && !line.isActive()
                && line.envoy == null
                && line != indebtedGuarantee);
  }

  /** The line that let the turn through here. Charging another could pile debt on one that owes. */
  private Line lineOf(Turn turn) {
    Line wonIn = turn.wonIn[turn.route.placeOf(stage)];
    return wonIn != null && lines.contains(wonIn) ? wonIn : line(turn.route.importance, null);
  }

  private void takeBack(Line line, double units, Scheduling scheduling) {
    bucket.refund(units);
    line.tag =
        Math.max(
            line.tag - units / scheduling.weight(line.importance), Math.min(line.tag, servedTag));
  }

  private boolean hasWaiterAbove(int importance, long nowNanos) {
    for (Line line : lines) {
      if (line.guarantee != null
          ? isDue(line, nowNanos)
          : line.importance > importance && line.isActive()) {
        return true;
      }
    }
    return false;
  }

  private static boolean isDue(Line line, long nowNanos) {
    return line.guarantee != null
        && line.isActive()
        && !line.waitsForEnvoy()
        && line.guarantee.isOpen(nowNanos);
  }

  private Line line(int importance, @Nullable TokenBucket guarantee) {
    int position = 0;
    for (Line line : lines) {
      if (line.guarantee == guarantee && (guarantee != null || line.importance == importance)) {
        return line;
      }
      position +=
          line.guarantee != null || (guarantee == null && line.importance > importance) ? 1 : 0;
    }
    Line line = new Line(importance, guarantee, servedTag);
    lines.add(position, line);
    return line;
  }
}
