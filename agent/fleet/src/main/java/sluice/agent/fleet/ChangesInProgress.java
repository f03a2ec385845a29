package sluice.agent.fleet;

import java.io.IOException;

/** The changes that are under way in one broker. It is left only after the last of them. */
public final class ChangesInProgress {
  private int running;
  private boolean closed;

  /** Each call that returns needs one of {@link #end}. */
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

  /** Gives a bridge the next address, or the one before again if it does not come up there. */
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
