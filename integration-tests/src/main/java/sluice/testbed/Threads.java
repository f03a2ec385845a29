package sluice.testbed;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Background work that ends when its socket or stream does. */
public final class Threads {
  /** Work that may throw. */
  public interface Work {
    void run() throws Exception;
  }

  private Threads() {}

  public static Thread start(String name, Work work) {
    Thread thread =
        new Thread(
            () -> {
              try {
                work.run();
              } catch (IOException | InterruptedException closed) {
                // That is how the work is told to end.
              } catch (Exception e) {
                throw new IllegalStateException(e);
              }
            },
            "testbed-" + name);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  public static void sleepUntil(long nanoTime) {
    for (long left; (left = nanoTime - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }
}
