package sluice.controller.link;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.LongSupplier;
import sluice.controller.analysis.WindowedMinimum;
import sluice.spi.fleet.DelayRecorder;

/**
 * Collects measurements of one connection's delay from acknowledged messages, the sender's
 * timestamps and answered probes. Any thread may call. Its lock is innermost.
 */
public final class DelaySampler implements DelayRecorder {
  private static final int TIMED_AT_ONCE = 32;
  private static final long SHORTEST_TIMEOUT_NANOS = SECONDS.toNanos(2);

  private final LongSupplier clock;
  private final long[] ids = new long[TIMED_AT_ONCE];
  private final long[] sentNanos = new long[TIMED_AT_ONCE];
  private final boolean[] pending = new boolean[TIMED_AT_ONCE];
  private final WindowedMinimum offset = new WindowedMinimum();
  private long timeoutNanos = SHORTEST_TIMEOUT_NANOS;
  private double quickestMillis = Double.NaN;
  private double lateByMillis = Double.NaN;
  private volatile boolean wantsStamp = true;
  private boolean probing;
  private long probedNanos;
  private double probedMillis;
  private int missed;
  private boolean down;

  public DelaySampler(LongSupplier clock) {
    this.clock = clock;
  }

  /** Times only some messages. One that is never acknowledged loses its slot after a timeout. */
  @Override
  public synchronized void sent(long id) {
    int slot = slotOf(id);
    long now = clock.getAsLong();
    if (!pending[slot] || now - sentNanos[slot] > timeoutNanos) {
      pending[slot] = true;
      ids[slot] = id;
      sentNanos[slot] = now;
    }
  }

  @Override
  public synchronized void acknowledged(long id) {
    int slot = slotOf(id);
    if (pending[slot] && ids[slot] == id) {
      pending[slot] = false;
      long nanos = clock.getAsLong() - sentNanos[slot];
      timeoutNanos = Math.max(SHORTEST_TIMEOUT_NANOS, 4 * nanos);
      timed(nanos);
    }
  }

  /** Only the first timestamp of each period counts. */
  @Override
  public void stamped(long epochMillis) {
    if (wantsStamp && epochMillis > 0) {
      synchronized (this) {
        wantsStamp = false;
        long now = clock.getAsLong();
        lateByMillis = offset.add((double) (NANOSECONDS.toMillis(now) - epochMillis), now);
      }
    }
  }

  @Override
  public synchronized boolean startProbe() {
    if (probing) {
      missed++;
      return false;
    }
    probing = true;
    probedNanos = clock.getAsLong();
    return true;
  }

  @Override
  public synchronized void restartProbe() {
    probedNanos = clock.getAsLong();
  }

  @Override
  public synchronized void answered() {
    if (probing) {
      long nanos = clock.getAsLong() - probedNanos;
      probedMillis = (double) nanos / 1e6;
      timed(nanos);
      probing = false;
      down = false;
      missed = 0;
    }
  }

  @Override
  public synchronized void failed() {
    probing = false;
    down = true;
    missed++;
  }

  @Override
  public synchronized void silentFor(int keepAlives) {
    missed = keepAlives;
  }

  /** Ends a period, and returns its measurements. */
  synchronized DelaySample take() {
    double roundTrip = quickestMillis;
    double waited = (double) (clock.getAsLong() - probedNanos) / 1e6;
    if (Double.isNaN(roundTrip) && probing && !down && waited > probedMillis) {
      roundTrip = waited; // It is at least that.
    }
    DelaySample sample = new DelaySample(roundTrip, lateByMillis, missed, down);
    quickestMillis = Double.NaN;
    lateByMillis = Double.NaN;
    wantsStamp = true;
    return sample;
  }

  /**
   * Keeps the period's quickest round trip, which includes the least of the consumer's own work.
   */
  private void timed(long nanos) {
    double millis = (double) nanos / 1e6;
    quickestMillis = Double.isNaN(quickestMillis) ? millis : Math.min(quickestMillis, millis);
  }

  private static int slotOf(long id) {
    return (int) ((id * 0x9E3779B97F4A7C15L) >>> 32) & (TIMED_AT_ONCE - 1);
  }
}
