package sluice.controller.broker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/**
 * Waits for the steps of a change to a client or bridge, above all for its in-flight messages to
 * drain.
 */
public final class InFlightDrain {
  /** How long a bridge may take to come up after it is started. */
  public static final long UP_WITHIN_SECONDS = 15;

  /** How long a client may take to disconnect after it is sent to another address. */
  public static final long GONE_WITHIN_SECONDS = 30;

  private static final long STALL_NANOS = SECONDS.toNanos(5);
  private static final long LONGEST_NANOS = SECONDS.toNanos(30);
  private static final long POLL_MILLIS = 10;

  private InFlightDrain() {}

  /**
   * Waits until the count reaches 0. If the count stops falling, or takes too long in all, it
   * throws an IOException with the message {@code otherwise}.
   */
  public static void awaitNone(IntSupplier count, String otherwise)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    long fellNanos = start;
    int least = Integer.MAX_VALUE;
    for (int left; (left = count.getAsInt()) > 0; MILLISECONDS.sleep(POLL_MILLIS)) {
      long now = System.nanoTime();
      fellNanos = left < least ? now : fellNanos;
      least = Math.min(least, left);
      if (now - fellNanos > STALL_NANOS || now - start > LONGEST_NANOS) {
        throw new IOException(otherwise);
      }
    }
  }

  /** Waits for the condition, and returns whether it came true in time. */
  public static boolean await(long seconds, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean() && System.nanoTime() - start < SECONDS.toNanos(seconds)) {
      MILLISECONDS.sleep(POLL_MILLIS);
    }
    return condition.getAsBoolean();
  }
}
