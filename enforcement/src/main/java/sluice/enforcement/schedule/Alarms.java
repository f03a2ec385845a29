package sluice.enforcement.schedule;

import java.util.PriorityQueue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Actions that are due later. Any thread sets one; the scheduler's thread runs them, so none may
 * block.
 */
public final class Alarms {
  private final ConcurrentLinkedQueue<Alarm> arriving = new ConcurrentLinkedQueue<>();
  private final PriorityQueue<Alarm> waiting =
      new PriorityQueue<>((a, b) -> Long.signum(a.dueNanos - b.dueNanos));
  private final Runnable signal;
  private volatile boolean hurried;

  /** Takes the signal to give after each new alarm, so that {@link #step} runs again. */
  public Alarms(Runnable signal) {
    this.signal = signal;
  }

  /** Makes all that is set due now. An action must bear being early. */
  public void bringForward() {
    hurried = true;
    signal.run();
  }

  public void set(long dueNanos, Runnable action) {
    arriving.add(new Alarm(dueNanos, action));
    signal.run();
  }

  /** Runs what is due. Returns the nanoseconds until more is, or {@link Long#MAX_VALUE}. */
  public long step(long nowNanos) {
    boolean all = hurried;
    if (all) {
      hurried = false;
    }
    for (Alarm alarm; (alarm = arriving.poll()) != null; ) {
      waiting.add(alarm);
    }
    for (Alarm first; (first = waiting.peek()) != null; ) {
      if (!all && first.dueNanos - nowNanos > 0) {
        return first.dueNanos - nowNanos;
      }
      waiting.remove().action.run();
    }
    return Long.MAX_VALUE;
  }

  private static final class Alarm {
    final long dueNanos;
    final Runnable action;

    Alarm(long dueNanos, Runnable action) {
      this.dueNanos = dueNanos;
      this.action = action;
    }
  }
}
