package sluice.enforcement.permit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * The handler time that one importance, or one client within it, has used, for start-time fair
 * queueing.
 */
final class HandlerTimeAccount {
  /** One that is back within this time was only between two messages, and keeps what it is owed. */
  private static final long PROMPT_NANOS = MILLISECONDS.toNanos(20);

  private static final double CREDIT_NANOS = 200e6;

  /** The accounts that compete with each other. */
  static final class Rivals {
    /** The tag of the latest to be served. */
    double servedTag;
  }

  /** The time that it has used, divided by its weight. The lowest goes next. */
  double tag;

  /** What its next call will probably take. */
  long usualNanos;

  private final Rivals rivals;
  private int calls;
  private long leftNanos;

  HandlerTimeAccount(Rivals rivals, long nowNanos) {
    this.rivals = rivals;
    this.tag = rivals.servedTag;
    this.leftNanos = nowNanos;
  }

  void join(double weight, long nowNanos) {
    if (!isBusy(nowNanos)) {
      tag = Math.max(tag, rivals.servedTag);
    }
    limitCredit(weight);
    calls++;
  }

  void leave(long nowNanos) {
    calls--;
    leftNanos = nowNanos;
  }

  boolean isBusy(long nowNanos) {
    return calls > 0 || nowNanos - leftNanos < PROMPT_NANOS;
  }

  /** Charges an estimate, so that calls which start together do not all go to one account. */
  void start(long estimateNanos, double weight) {
    limitCredit(weight);
    rivals.servedTag = Math.max(rivals.servedTag, tag);
    tag += (double) estimateNanos / weight;
  }

  void settle(long estimateNanos, long takenNanos, double weight) {
    tag += (double) (takenNanos - estimateNanos) / weight;
    usualNanos += (takenNanos - usualNanos) / 4;
  }

  private void limitCredit(double weight) {
    tag = Math.max(tag, rivals.servedTag - CREDIT_NANOS / weight);
  }
}
