package sluice.enforcement.metrics;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;

/**
 * Chooses the messages of one flow that are looked at closely: all of a slow flow or a short burst,
 * and about one in 32 of a fast flow. A message that is left out costs no reading of the clock. Its
 * caller keeps calls apart.
 */
public final class MessageSampler {
  /** Covers the usual prefetch of 1,000. */
  private static final int BURST = 1024;

  /** Fifty a second. */
  private static final long NANOS_PER_SAMPLE = MILLISECONDS.toNanos(20);

  /** Gaps are random, so that they do not fall in step with a batch. */
  private static final int LONGEST_GAP = 64;

  private int allowance = BURST;
  private long refilledNanos;
  private int toSkip;
  private int skipped;

  /** For how many messages the next one stands, itself included; 0 if it is left out. */
  public int next(LongSupplier clock) {
    if (skipped < toSkip) {
      skipped++;
      return 0;
    }
    int weight = skipped + 1;
    skipped = 0;
    refill(clock.getAsLong());
    toSkip = allowance > 0 ? 0 : ThreadLocalRandom.current().nextInt(LONGEST_GAP);
    allowance = Math.max(0, allowance - 1);
    return weight;
  }

  private void refill(long nowNanos) {
    long earned = allowance == BURST ? BURST : (nowNanos - refilledNanos) / NANOS_PER_SAMPLE;
    if (earned > 0) {
      allowance = (int) Math.min(BURST, allowance + earned);
      refilledNanos = nowNanos;
    }
  }
}
