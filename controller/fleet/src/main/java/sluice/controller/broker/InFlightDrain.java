package sluice.controller.broker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/** Waits for messages in flight, for as long as they become fewer. */
public final class InFlightDrain {
  /** For a bridge that is started. */
  public static final long UP_WITHIN_SECONDS = 15;

  /** For a client that is sent away. */
  public static final long GONE_WITHIN_SECONDS = 30;

  private static final long STILL_NANOS = SECONDS.toNanos(5);
  private static final long LONGEST_NANOS = SECONDS.toNanos(30);
  private static final long LOOK_MILLIS = 10;

  private InFlightDrain() {}

  /** Takes what is wrong if the count does not reach 0. */
  public static void awaitNone(IntSupplier count, String otherwise)
      throws IOException, InterruptedException {
    long start = System.nanoTime();
    long fellNanos = start;
    int least = Integer.MAX_VALUE;
    for (int left; (left = count.getAsInt()) > 0; MILLISECONDS.sleep(LOOK_MILLIS)) {
      long now = System.nanoTime();
      fellNanos = left < least ? now : fellNanos;
      least = Math.min(least, left);
      if (now - fellNanos > STILL_NANOS || now - start > LONGEST_NANOS) {
        throw new IOException(otherwise);
      }
    }
  }

  /** Whether it came true in time. */
  public static boolean await(long seconds, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean() && System.nanoTime() - start < SECONDS.toNanos(seconds)) {
      MILLISECONDS.sleep(LOOK_MILLIS);
    }
    return condition.getAsBoolean();
  }
}
