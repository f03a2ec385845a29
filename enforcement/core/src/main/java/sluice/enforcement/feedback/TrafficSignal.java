package sluice.enforcement.feedback;

import java.util.concurrent.atomic.AtomicBoolean;

/** Wakes the controller when traffic starts, so that it need not look while there is none. */
public final class TrafficSignal implements Runnable {
  private volatile Runnable wake = () -> {};
  private final AtomicBoolean armed = new AtomicBoolean();

  /** Sets the action that wakes the controller. It must not block. */
  public void wakes(Runnable action) {
    wake = action;
  }

  /**
   * Asks for one wake. True unless it had been asked for: traffic from just before gives none, so
   * the caller must then look once more.
   */
  public boolean arm() {
    return !armed.getAndSet(true);
  }

  @Override
  public void run() {
    if (armed.get() && armed.getAndSet(false)) {
      wake.run();
    }
  }
}
