package sluice.enforcement.demand;

import java.util.Arrays;

/** Counts messages and their bytes over the last two seconds. Not thread-safe. */
final class RateMeter {
  static final double SECONDS_COVERED = 2;
  private static final int SLOTS = 16;
  private static final long SLOT_NANOS = (long) (SECONDS_COVERED * 1e9 / SLOTS);

  /** One more than is covered, since the newest is still filling. */
  private final long[] counts = new long[SLOTS + 1];

  private final long[] bytes = new long[SLOTS + 1];
  private long newest = Long.MIN_VALUE;

  void add(long size, long nowNanos) {
    advance(nowNanos);
    counts[indexOf(newest)]++;
    bytes[indexOf(newest)] += size;
  }

  double messagesPerSecond(long nowNanos) {
    return perSecond(counts, nowNanos);
  }

  double bytesPerSecond(long nowNanos) {
    return perSecond(bytes, nowNanos);
  }

  private double perSecond(long[] slots, long nowNanos) {
    advance(nowNanos);
    return (double) Arrays.stream(slots).sum()
        / (SECONDS_COVERED + (double) Math.floorMod(nowNanos, SLOT_NANOS) / 1e9);
  }

  private void advance(long nowNanos) {
    long slot = Math.floorDiv(nowNanos, SLOT_NANOS);
    for (long stale = Math.max(newest + 1, slot - SLOTS); stale <= slot; stale++) {
      counts[indexOf(stale)] = 0;
      bytes[indexOf(stale)] = 0;
    }
    newest = Math.max(newest, slot);
  }

  private static int indexOf(long slot) {
    return (int) Math.floorMod(slot, SLOTS + 1L);
  }
}
