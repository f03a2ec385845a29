package sluice.enforcement.bucket;

import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.DoubleAdder;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Rate;

/**
 * A lock-free token bucket kept as one number: the time up to which its tokens are spent.
 *
 * <p>It is open whenever it is not in debt, and an open bucket takes any charge. So a message
 * larger than the burst still passes, and the next one waits for the debt.
 */
public final class TokenBucket {
  /** Three years: keeps sums of charges far from overflow. */
  private static final long MAX_CHARGE_NANOS = 100_000_000_000_000_000L;

  /** What it may lack and still be almost full, as the time in which the rate earns that. */
  private static final long ALMOST_FULL_NANOS = 100_000;

  private volatile double nanosPerUnit;
  private final long burstNanos;
  private final AtomicLong spentUntilNanos;

  /** The units charged and not refunded; null unless somebody reads them. */
  private @Nullable DoubleAdder charged;

  /** Starts full. */
  public TokenBucket(Rate rate, long nowNanos) {
    nanosPerUnit = 1e9 / rate.perSecond;
    burstNanos = rate.burstNanos;
    spentUntilNanos = new AtomicLong(nowNanos - burstNanos);
  }

  /** Makes it count what it is charged. Call before another thread can see it. */
  public void startMetering() {
    charged = new DoubleAdder();
  }

  /** The units charged since the last call. One thread at a time may call. */
  public double takeCharged() {
    if (charged == null) {
      return 0;
    }
    double units = charged.sum();
    charged.add(-units);
    return units;
  }

  /** Changes the rate, and keeps what is owed. One thread at a time may call. */
  public void pace(double perSecond, long nowNanos) {
    double before = nanosPerUnit;
    nanosPerUnit = 1e9 / perSecond;
    long debt = Math.max(0, debtNanos(nowNanos));
    spentUntilNanos.addAndGet(nanosFor((double) debt / before) - debt);
  }

  public boolean isOpen(long nowNanos) {
    return debtNanos(nowNanos) <= 0;
  }

  public boolean isFull(long nowNanos) {
    return debtNanos(nowNanos) <= -burstNanos;
  }

  /**
   * Whether it would be almost full even after that charge. The time may be an earlier reading of
   * the clock: each such reading in use lengthens one burst by at most 100 microseconds, and never
   * raises the rate.
   */
  public boolean staysAlmostFull(double units, long nanos) {
    long lacking = Math.max(0, debtNanos(nanos) + burstNanos) + nanosFor(units);
    return lacking <= Math.min(ALMOST_FULL_NANOS, burstNanos);
  }

  /** The time until it opens; zero or less if it is open. */
  public long debtNanos(long nowNanos) {
    return spentUntilNanos.get() - nowNanos;
  }

  /** The units that it holds now plus those it earns in the given time; less any debt. */
  public double unitsWithin(long nanos, long nowNanos) {
    return unitsIn(Math.min(burstNanos, -debtNanos(nowNanos)) + nanos);
  }

  public void charge(double units, long nowNanos) {
    meter(units);
    long cost = nanosFor(units);
    long full = nowNanos - burstNanos;
    long before;
    do {
      before = spentUntilNanos.get();
    } while (!spentUntilNanos.compareAndSet(before, (before - full > 0 ? before : full) + cost));
  }

  /** Raises its debt to so many units, if it is less. That does not count as a charge. */
  public void owe(double units, long nowNanos) {
    long until = nowNanos + nanosFor(units);
    spentUntilNanos.updateAndGet(before -> before - until > 0 ? before : until);
  }

  /** Undoes a charge. What would overfill the bucket is lost. */
  public void refund(double units) {
    meter(-units);
    spentUntilNanos.addAndGet(-nanosFor(units));
  }

  private void meter(double units) {
    if (charged != null) {
      charged.add(units);
    }
  }

  public long nanosFor(double units) {
    return Math.min((long) (units * nanosPerUnit + 0.5), MAX_CHARGE_NANOS);
  }

  public double unitsIn(long nanos) {
    return nanos / nanosPerUnit;
  }
}
