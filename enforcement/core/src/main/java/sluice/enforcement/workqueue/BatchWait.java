package sluice.enforcement.workqueue;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import sluice.policy.model.WindowSize;

/**
 * Judges whether one consumer is waiting for more messages before it acknowledges any, as with a
 * transaction of ten. Under {@code limit.in-flight} it could wait for ever, so it may then exceed
 * the allowances that it holds itself. It still handles their messages one after another. Its lock
 * is innermost.
 */
public final class BatchWait {
  /** The silence after which a consumer that is known to acknowledge in batches gets more. */
  private static final long KNOWN_BATCHES_NANOS = MILLISECONDS.toNanos(200);

  /** Settlements this close together belong to one batch. */
  private static final long SAME_BATCH_NANOS = MILLISECONDS.toNanos(20);

  private long patienceNanos = WindowSize.JOB_PATIENCE_NANOS;
  private long activeNanos;
  private boolean exceeds;
  private boolean settledAfterExceeding;
  private boolean usesBatches;

  @SuppressWarnings("ReferenceEquality") // An equal size has a patience from the policy.
  synchronized void sent(boolean beyondLimit, WindowSize window, long nowNanos) {
    patienceNanos =
        window == WindowSize.AUTO || window.isOff()
            ? WindowSize.JOB_PATIENCE_NANOS
            : window.patienceNanos;
    exceeds |= beyondLimit;
    settledAfterExceeding = false;
    activeNanos = nowNanos;
  }

  synchronized void settled(long nowNanos) {
    usesBatches |= settledAfterExceeding && nowNanos - activeNanos < SAME_BATCH_NANOS;
    settledAfterExceeding = exceeds;
    exceeds = false;
    activeNanos = nowNanos;
  }

  /** Returns 0 if the consumer seems to wait for more now. */
  synchronized long nanosUntilStalled(long nowNanos) {
    long silence = usesBatches ? Math.min(KNOWN_BATCHES_NANOS, patienceNanos) : patienceNanos;
    return exceeds ? 0 : Math.max(0, activeNanos + silence - nowNanos);
  }
}
