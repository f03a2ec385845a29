package sluice.enforcement.window;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/**
 * Learns how many messages a consumer takes in one round trip and a little more, which is what must
 * be in flight to keep it busy.
 *
 * <p>The round trip runs from a dispatch to its acknowledgement, so it includes the work on one
 * message. Waiting behind others lengthens it, so now and then the window is left to run empty, at
 * the cost of one trip over the network.
 */
final class BandwidthDelayEstimator {
  /** A placeholder until a window has its own. It is never updated. */
  static final BandwidthDelayEstimator UNUSED = new BandwidthDelayEstimator();

  /** Covers the broker's own unevenness. */
  private static final long SLACK_NANOS = MILLISECONDS.toNanos(8);

  /**
   * A consumer that takes this many messages a round trip competes with the broker for the cores,
   * so both pause for longer.
   */
  static final int FAST = 32;

  private static final long FAST_SLACK_NANOS = MILLISECONDS.toNanos(12);

  /**
   * At 15,000 a second the broker's handling of acknowledgements falls behind, and much that seems
   * in flight is long done.
   */
  private static final double FLAT_OUT_PER_NANO = 15e-6;

  private static final long FLAT_OUT_SLACK_NANOS = MILLISECONDS.toNanos(200);
  private static final long SHORTEST_PROBE_PERIOD_NANOS = SECONDS.toNanos(1);
  private static final int ROUND_TRIPS_PER_PROBE = 50;

  private final int[] counts = new int[3];
  private int spans;
  private int count;
  private int lastCount;
  private long spanEndsNanos;

  private long roundTripNanos;
  private long nextProbeNanos;

  /** The acknowledgements still due up to the message being timed; 0 while none is. */
  private int untilTimed;

  private long timedSentNanos;
  private boolean timedAlone;

  /**
   * The estimate: the median of three spans, since one pause makes one span's count too high and
   * another's too low.
   */
  int messages() {
    int median =
        Math.max(
            Math.min(counts[0], counts[1]), Math.min(Math.max(counts[0], counts[1]), counts[2]));
    // Half of the latest is more than a pause can explain, and lets a fast consumer get going at
    // once.
    return Math.max(median, Math.max(count, lastCount) / 2);
  }

  /** The estimate with headroom, for a consumer that acknowledges each message. */
  int withSlack() {
    int messages = messages();
    double perNano = (double) messages / (double) (SLACK_NANOS + roundTripNanos);
    long slack =
        messages < FAST ? 0 : perNano < FLAT_OUT_PER_NANO ? FAST_SLACK_NANOS : FLAT_OUT_SLACK_NANOS;
    return messages + (int) (perNano * (double) slack);
  }

  /**
   * How long to hold the next message so that the window runs empty; 0 unless such a probe is due.
   * It is given up if the consumer falls silent, since it may be waiting for more.
   */
  long nanosUntilProbed(int inFlight, long quietNanos, long nowNanos) {
    if (inFlight == 0
        || messages() >= 2 * FAST
        || roundTripNanos == 0
        || nowNanos - nextProbeNanos < 0
        || messages() <= 2) {
      return 0;
    }
    long left = roundTripNanos + SLACK_NANOS - quietNanos;
    if (left <= 0) {
      putOffProbe(nowNanos);
    }
    return Math.max(0, left);
  }

  void sent(int inFlight, long nowNanos) {
    if (untilTimed == 0 || inFlight == 0) {
      untilTimed = inFlight + 1;
      timedSentNanos = nowNanos;
      timedAlone = inFlight == 0;
    }
    if (inFlight == 0 && roundTripNanos > 0) {
      putOffProbe(nowNanos);
    }
  }

  private void putOffProbe(long nowNanos) {
    nextProbeNanos =
        nowNanos + Math.max(SHORTEST_PROBE_PERIOD_NANOS, ROUND_TRIPS_PER_PROBE * roundTripNanos);
  }

  /**
   * Records an acknowledgement.
   *
   * @param keptBack whether it may have been delayed, and so says nothing about the round trip
   */
  void acknowledged(int messages, boolean keptBack, long nowNanos) {
    if (untilTimed > 0 && (untilTimed -= Math.min(untilTimed, messages)) == 0 && !keptBack) {
      time(Math.max(1, nowNanos - timedSentNanos), nowNanos);
    }
    if (count == 0 || nowNanos - spanEndsNanos >= 0) {
      lastCount = count;
      counts[spans] = count;
      spans = (spans + 1) % counts.length;
      count = 0;
      spanEndsNanos = nowNanos + SLACK_NANOS + roundTripNanos;
    }
    count += messages;
  }

  private void time(long nanos, long nowNanos) {
    if (roundTripNanos == 0) {
      roundTripNanos = nanos;
      nextProbeNanos = nowNanos; // The first message finds the consumer cold.
    } else {
      roundTripNanos =
          Math.min(nanos, timedAlone ? roundTripNanos + roundTripNanos / 2 : roundTripNanos);
    }
  }
}
