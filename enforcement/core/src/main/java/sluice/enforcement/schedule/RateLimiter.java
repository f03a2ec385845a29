package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.Rate;

/**
 * A token bucket and the requests that wait for it. It enforces one rate: that of a policy's limit,
 * of a link or of the whole process.
 */
public final class RateLimiter {
  /**
   * A debt longer than this can be moved to the class that ran it up, so that more important
   * traffic need not wait for it.
   */
  static final long LONG_DEBT_NANOS = MILLISECONDS.toNanos(20);

  final TokenBucket bucket;

  /** Whether this is the limiter of the whole process. Every chain that has it ends with it. */
  final boolean outermost;

  private final boolean countsBytes;
  private final Runnable onWait;

  /** Set while something waits here, so that nothing slips past it. */
  volatile boolean contended;

  /** The importance that ran up the last long debt. */
  volatile int debtor;

  private volatile boolean retired;

  /** How many reservations have had to wait here. */
  private final AtomicLong waits = new AtomicLong();

  // The rest belongs to the scheduler's thread.
  @Nullable Scheduler owner;
  @Nullable WfqScheduler wfq;
  boolean scheduled;
  long dueNanos;
  long dueOrder;

  public RateLimiter(Rate rate, boolean outermost, long nowNanos) {
    this(rate, outermost, () -> {}, nowNanos);
  }

  /**
   * Starts with a full bucket.
   *
   * @param onWait run when something starts to wait here; it must not block
   */
  public RateLimiter(Rate rate, boolean outermost, Runnable onWait, long nowNanos) {
    this.onWait = onWait;
    this.bucket = new TokenBucket(rate, nowNanos);
    this.outermost = outermost;
    this.countsBytes = rate.unit == Rate.Unit.BYTES;
  }

  /** Retires the limiter if a new one would behave the same. Chains that hold it become stale. */
  public boolean retireIfIdle(long nowNanos) {
    if (!contended && bucket.isFull(nowNanos)) {
      retired = true;
    }
    return retired;
  }

  public double perSecond() {
    return bucket.unitsIn(SECONDS.toNanos(1));
  }

  /** See {@link TokenBucket#startMetering}. */
  public void startMetering() {
    bucket.startMetering();
  }

  /** See {@link TokenBucket#takeCharged}. */
  public double takeCharged() {
    return bucket.takeCharged();
  }

  /** Puts it in debt by at least so many units, unless something waits here. */
  public void owe(double units, long nowNanos) {
    if (units > 0 && !contended) {
      bucket.owe(units, nowNanos);
    }
  }

  /** Grows whenever something has to wait here. */
  public long waits() {
    return waits.get();
  }

  public boolean isContended() {
    return contended;
  }

  void noteWait() {
    contended = true;
    waits.incrementAndGet();
    onWait.run();
  }

  boolean isRetired() {
    return retired;
  }

  boolean isClear(long nowNanos) {
    return !contended && bucket.isOpen(nowNanos);
  }

  /**
   * Whether it has a debt that can be moved to one class. Never so for a rate in messages, which is
   * a hard ceiling.
   */
  boolean hasLongDebt(long nowNanos) {
    return countsBytes && bucket.debtNanos(nowNanos) > LONG_DEBT_NANOS;
  }

  long cost(long bytes, int messages) {
    return countsBytes ? bytes : messages;
  }

  void charge(double units, int importance, long nowNanos) {
    if (bucket.nanosFor(units) > LONG_DEBT_NANOS) {
      debtor = importance;
    }
    bucket.charge(units, nowNanos);
  }
}
