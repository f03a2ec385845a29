package sluice.it.fault;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import jakarta.jms.Connection;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import sluice.testbed.Threads;

/** A thread that works on a connection, and opens another when that fails or the work ends. */
final class Client {
  interface Work {
    /** Goes on while it may, or for as long as it likes. */
    void run(Connection connection, BooleanSupplier goesOn) throws Exception;
  }

  private final String name;
  private final AtomicInteger failures = new AtomicInteger();
  private final Thread thread;
  private volatile boolean paused;
  private volatile boolean connected;
  private volatile boolean stopped;
  private volatile Exception lastFailure;

  Client(String name, Callable<Connection> connector, Work work) {
    this.name = name;
    thread =
        Threads.start(
            name,
            () -> {
              while (!stopped) {
                if (paused || !tryOnce(connector, work)) {
                  MILLISECONDS.sleep(100);
                }
              }
            });
  }

  void pause(boolean pause) {
    paused = pause;
  }

  boolean isConnected() {
    return connected;
  }

  int failures() {
    return failures.get();
  }

  void stop() {
    stopped = true;
  }

  void join() throws InterruptedException {
    thread.join(10_000);
  }

  @Override
  public String toString() {
    StackTraceElement[] stack = thread.getStackTrace();
    return name
        + ": "
        + failures
        + " failures, the last "
        + lastFailure
        + "; at "
        + Stream.of(stack)
            .filter(frame -> !frame.getClassName().matches("(java|jdk)\\..*"))
            .limit(3)
            .toList();
  }

  private boolean tryOnce(Callable<Connection> connector, Work work) {
    try (Connection connection = connector.call()) {
      connected = true;
      connection.setExceptionListener(failure -> lastFailure = failure);
      connection.start();
      work.run(connection, () -> !paused && !stopped);
      return true;
    } catch (Exception failure) {
      lastFailure = failure;
      failures.incrementAndGet();
      return false;
    } finally {
      connected = false;
    }
  }
}
