package sluice.agent.simulator.broker;

import java.util.PriorityQueue;
import java.util.function.LongSupplier;

/** Simulated time. It runs what is due in order, on the caller's thread. */
final class SimulatedClock {
  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private long nowNanos;
  private long eventsMade;

  long nowNanos() {
    return nowNanos;
  }

  void after(long nanos, Runnable action) {
    events.add(new Event(nowNanos + nanos, eventsMade++, action));
  }

  void runUntil(long endNanos) {
    while (!events.isEmpty() && events.element().atNanos <= endNanos) {
      Event event = events.remove();
      nowNanos = event.atNanos;
      event.action.run();
    }
    nowNanos = endNanos;
  }

  /**
   * Simulates a thread that does a step, then sleeps for the time that the step returns or until it
   * is woken.
   */
  final class Sleeper {
    private final LongSupplier step;
    private long wakesAtNanos = Long.MAX_VALUE;

    Sleeper(LongSupplier step) {
      this.step = step;
    }

    void wake() {
      wakeAfter(0);
    }

    private void wakeAfter(long nanos) {
      if (nanos < wakesAtNanos - nowNanos) {
        wakesAtNanos = nowNanos + nanos;
        after(nanos, this::stepIfDue);
      }
    }

    private void stepIfDue() {
      if (wakesAtNanos == nowNanos) {
        wakesAtNanos = Long.MAX_VALUE;
        wakeAfter(step.getAsLong());
      }
    }
  }

  private static final class Event implements Comparable<Event> {
    final long atNanos;
    final long number;
    final Runnable action;

    Event(long atNanos, long number, Runnable action) {
      this.atNanos = atNanos;
      this.number = number;
      this.action = action;
    }

    @Override
    public int compareTo(Event other) {
      return atNanos != other.atNanos
          ? Long.compare(atNanos, other.atNanos)
          : Long.compare(number, other.number);
    }
  }
}
