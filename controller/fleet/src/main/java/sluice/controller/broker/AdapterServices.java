package sluice.controller.broker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;
import sluice.controller.link.DelaySampler;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.FleetServices;

/** Provides a broker's adapter with delay samplers, probe threads, and waits that poll. */
public final class AdapterServices implements FleetServices {
  private static final long STALL_NANOS = SECONDS.toNanos(5);
  private static final long LONGEST_NANOS = SECONDS.toNanos(30);
  private static final long POLL_MILLIS = 10;

  private final ExecutorService probes;

  public AdapterServices(ExecutorService probes) {
    this.probes = probes;
  }

  @Override
  public DelayRecorder newDelayRecorder() {
    return new DelaySampler(System::nanoTime);
  }

  @Override
  public ExecutorService probes() {
    return probes;
  }

  @Override
  public void awaitNone(IntSupplier count, String otherwise)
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

  @Override
  public boolean await(long seconds, BooleanSupplier condition) throws InterruptedException {
    long start = System.nanoTime();
    while (!condition.getAsBoolean() && System.nanoTime() - start < SECONDS.toNanos(seconds)) {
      MILLISECONDS.sleep(POLL_MILLIS);
    }
    return condition.getAsBoolean();
  }
}
