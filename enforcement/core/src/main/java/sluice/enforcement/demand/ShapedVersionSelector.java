package sluice.enforcement.demand;

import static java.util.concurrent.TimeUnit.SECONDS;

import sluice.policy.model.SchedulingSettings;

/**
 * Picks the best version of a message that one consumer's share of the bandwidth sustains. Not
 * thread-safe.
 */
public final class ShapedVersionSelector {
  /**
   * The time in which a backlog should be gone; and below, the longest that one message may take.
   */
  private static final double CATCH_UP_SECONDS = 2;

  private static final double LONGEST_SEND_SECONDS = 5;

  /** A better version may use only this part of the budget, or the two versions would alternate. */
  private static final double STEP_UP_MARGIN = 0.9;

  private static final long REMEMBERED_NANOS = SECONDS.toNanos(10);

  /** Makes a version of the current message. */
  public interface Versions {
    /** The version's size; negative while it is being made. */
    long bytesOf(int version);
  }

  /**
   * Each version's recent size relative to the original, so that one which cannot fit is not made;
   * 0 if unknown.
   */
  private final double[] ratios;

  private final long[] measuredNanos;
  private int previous;

  public ShapedVersionSelector(int versions) {
    ratios = new double[versions];
    measuredNanos = new long[versions];
  }

  /**
   * The bytes that one message may take.
   *
   * @param behind how many messages wait behind it
   */
  public static double budget(
      DemandRegistry demands,
      ConsumerDemand demand,
      SchedulingSettings scheduling,
      int behind,
      long nowNanos) {
    double share = demands.shareOf(demand, scheduling, nowNanos);
    // The current message alone is no sign of a rate yet.
    double rate = Math.max(0, demand.messagesPerSecond(nowNanos) - 0.5 / RateMeter.SECONDS_COVERED);
    return share
        * Math.min(LONGEST_SEND_SECONDS, 1 / (rate + behind / CATCH_UP_SECONDS / demand.sharers));
  }

  /** The version; or -1 if one is being made, after which it must be asked again. */
  public int choose(
      ConsumerDemand demand, double budget, long originalBytes, Versions versions, long nowNanos) {
    for (int version = 0; ; version++) {
      boolean isLast = version == ratios.length - 1;
      double allowed = version < previous ? budget * STEP_UP_MARGIN : budget;
      boolean known = ratios[version] > 0 && nowNanos - measuredNanos[version] < REMEMBERED_NANOS;
      if (isLast || !known || ratios[version] * (double) originalBytes <= allowed) {
        long bytes = versions.bytesOf(version);
        if (bytes < 0) {
          return -1;
        }
        ratios[version] = (double) bytes / (double) Math.max(1, originalBytes);
        measuredNanos[version] = nowNanos;
        if (isLast || (double) bytes <= allowed) {
          demand.wants(ratios[0] * (double) originalBytes);
          previous = version;
          return version;
        }
      }
    }
  }
}
