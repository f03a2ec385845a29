package sluice.agent.fleet;

import java.io.IOException;

/**
 * Counts the changes to clients and bridges that are under way in one broker, so that leaving the
 * fleet can wait for the last of them.
 */
public final class ChangesInProgress {
  private int running;
  private boolean closed;

  /**
   * Counts a change, or throws once this is closed. Each call that returns must be followed by one
   * to {@link #end}.
   */
  public synchronized void begin() throws IOException {
    if (closed) {
      throw new IOException("Sluice is leaving the fleet");
    }
    running++;
  }

  public synchronized void end() {
    running--;
    notifyAll();
  }

  public synchronized void close() {
    closed = true;
    while (running > 0) {
      try {
        wait();
      } catch (InterruptedException byTheHost) {
        // Each change ends by itself.
      }
    }
  }

  /**
   * Restarts a bridge with the next address. If it does not come up there, it gets the old address
   * back, and this throws.
   */
  public static <A> void switchOrRestore(Restart<A> restart, A next, A before) throws Exception {
    if (!restart.comesUpAt(next)) {
      restart.comesUpAt(before);
      throw new IOException("the bridge did not come up there, and has its old address again");
    }
  }

  /** Stops a bridge, and starts it with another address. */
  public interface Restart<A> {
    boolean comesUpAt(A address) throws Exception;
  }
}
