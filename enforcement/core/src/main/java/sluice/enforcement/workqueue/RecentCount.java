package sluice.enforcement.workqueue;

/** A count of events in which each fades over about ten seconds. Its owner guards it. */
final class RecentCount {
  private static final double TIME_CONSTANT_NANOS = 10e9;

  private double count;
  private long latestNanos;

  void add(long nowNanos) {
    count = at(nowNanos) + 1;
    latestNanos = nowNanos;
  }

  double at(long nowNanos) {
    return count == 0
        ? 0
        : count * Math.exp((double) (latestNanos - nowNanos) / TIME_CONSTANT_NANOS);
  }
}
