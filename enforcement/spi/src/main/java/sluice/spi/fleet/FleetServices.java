package sluice.spi.fleet;

import java.io.IOException;
import java.util.concurrent.ExecutorService;
import java.util.function.BooleanSupplier;
import java.util.function.IntSupplier;

/** The measuring, threads and waits that the core provides to a {@link ManagedBroker}. */
public interface FleetServices {
  DelayRecorder newDelayRecorder();

  /** Gives each task a thread at once. Keep at most one task under way for each connection. */
  ExecutorService probes();

  /**
   * Waits until a count of messages in flight reaches 0. If the count stops falling, or takes too
   * long in all, it throws an IOException with the message {@code otherwise}.
   */
  void awaitNone(IntSupplier count, String otherwise) throws IOException, InterruptedException;

  /** Waits for the condition, and returns whether it came true in time. */
  boolean await(long seconds, BooleanSupplier condition) throws InterruptedException;
}
