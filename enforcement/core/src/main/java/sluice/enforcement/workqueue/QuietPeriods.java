package sluice.enforcement.workqueue;

import java.util.HashMap;
import java.util.Map;
import sluice.spi.host.MemoryLease;

/**
 * Says when the messages under {@code replace.quiet} may go: once no newer one with their key has
 * come for that long. Guarded by its scheduler.
 */
final class QuietPeriods {
  /** A key that never falls quiet still sends a message after this many periods. */
  private static final int MOST_PERIODS = 10;

  /** Roughly the heap that a key takes, without its characters. */
  private static final int KEY_BYTES = 144;

  private final Map<String, Period> byKey = new HashMap<>();
  private final MemoryLease lease;

  /** The wait of one key. */
  static final class Period {
    private final String key;
    private final long quietNanos;
    private long firstNanos;
    private long latestNanos;
    private int messages;

    private Period(String key, long quietNanos, long arrivalNanos) {
      this.key = key;
      this.quietNanos = quietNanos;
      firstNanos = arrivalNanos;
      latestNanos = arrivalNanos;
    }

    long nanosLeft(long nowNanos) {
      return Math.min(
          latestNanos + quietNanos - nowNanos, firstNanos + MOST_PERIODS * quietNanos - nowNanos);
    }

    /** Notes that one of its messages has gone, so that the longest wait starts again. */
    void dispatched(long nowNanos) {
      firstNanos = nowNanos;
    }
  }

  QuietPeriods(MemoryLease lease) {
    this.lease = lease;
  }

  Period add(String key, long quietNanos, long arrivalNanos) {
    Period period = byKey.get(key);
    if (period == null) {
      period = new Period(key, quietNanos, arrivalNanos);
      byKey.put(key, period);
      lease.force(KEY_BYTES + key.length());
    }
    period.messages++;
    period.latestNanos += Math.max(0, arrivalNanos - period.latestNanos);
    return period;
  }

  void remove(Period period) {
    if (--period.messages == 0) {
      byKey.remove(period.key);
      lease.give(KEY_BYTES + period.key.length());
    }
  }
}
