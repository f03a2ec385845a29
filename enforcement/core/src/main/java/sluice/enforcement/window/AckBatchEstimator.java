package sluice.enforcement.window;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/**
 * Estimates the batch size of a consumer that acknowledges its messages in batches.
 *
 * <p>A batch shows as a run: acknowledgements close together, and brief next to the silence before
 * them. The longest recent run is the estimate.
 */
final class AckBatchEstimator {
  /** A placeholder until a window has its own. It is never updated. */
  static final AckBatchEstimator UNUSED = new AckBatchEstimator();

  private static final long LONGEST_GAP_NANOS = MILLISECONDS.toNanos(2);
  private static final int GAPS_PER_SILENCE = 64;
  private static final int PROOF = 4;
  private static final int SHORTEST_MEMORY = 4;
  private static final int LONGEST_MEMORY = 1024;

  /** The longest run of the present period, and of the one before. */
  private int longest;

  private int longestBefore;

  /** A period is this many batches long. It doubles whenever one was forgotten too soon. */
  private int memory = SHORTEST_MEMORY / 2;

  private long batchNanos;
  private long ageNanos;

  private int run;
  private int runCeiling;
  private long runEndsByNanos;
  private long runSilenceNanos;
  private boolean runFollowsStall;
  private boolean runStalled;
  private boolean lastRunStalled;
  private boolean runCounts;
  private int singlesInARow;
  private boolean proven;
  private boolean everLate;

  /**
   * Whether a batch outgrew a known size. Each such stall is costly, so the estimate then has
   * headroom.
   */
  private boolean varies;

  private boolean lastRunTookAll;

  /** The batch size; 0 for a consumer that acknowledges each message. */
  int size() {
    int size = Math.max(longest, longestBefore);
    return size > 1 ? size : 0;
  }

  /** Whether it has acknowledged one by one for a while, and never had to be waited for. */
  boolean isProvenPrompt() {
    return proven && !everLate;
  }

  boolean hadToBeWaitedFor() {
    return everLate;
  }

  /**
   * Takes in an acknowledgement.
   *
   * @param inFlight how many were out before it
   * @param stalled whether the window had to be opened to get it
   * @param binding whether the window was holding a message back
   */
  void acknowledged(
      int count, int inFlight, long silenceNanos, boolean stalled, boolean binding, long nowNanos) {
    // A cold or busy broker can pause in the middle of one batch.
    if (silenceNanos > Math.max(LONGEST_GAP_NANOS, runSilenceNanos / GAPS_PER_SILENCE)
        || nowNanos - runEndsByNanos > 0
        || run >= runCeiling) {
      lastRunTookAll = tookAll();
      singlesInARow = run == 1 ? Math.min(PROOF, singlesInARow + 1) : 0;
      proven |= singlesInARow == PROOF;
      run = 0;
      runCeiling = Math.max(count, inFlight);
      runSilenceNanos = silenceNanos;
      runEndsByNanos = nowNanos + silenceNanos / 2;
      lastRunStalled = runStalled;
      runStalled = stalled;
      runFollowsStall = stalled;
      runCounts = binding;
      if (binding) {
        age(silenceNanos);
      }
    }
    run += count;
    if (runFollowsStall && run > Math.max(1, size())) {
      memory = Math.min(LONGEST_MEMORY, memory * 2);
      runFollowsStall = false;
      varies = size() > 0;
      everLate = true;
      note(run);
    } else if ((tookAll() && lastRunTookAll) || (size() > 0 && runStalled && lastRunStalled)) {
      note(2 * run); // It ends its batches by the clock, and may want more than it got.
    } else if (size() > 0) {
      note(run);
    }
  }

  private boolean tookAll() {
    return runCounts && run > 1 && run >= runCeiling && runSilenceNanos > LONGEST_GAP_NANOS;
  }

  private void note(int size) {
    if (size > longest) {
      batchNanos = runSilenceNanos;
    }
    longest = Math.max(longest, varies && size > 1 ? size + size / 2 : size);
  }

  private void age(long nanos) {
    ageNanos += nanos;
    if (ageNanos > Math.max(memory, SHORTEST_MEMORY) * batchNanos) {
      ageNanos = 0;
      longestBefore = longest;
      longest = 0;
    }
  }
}
