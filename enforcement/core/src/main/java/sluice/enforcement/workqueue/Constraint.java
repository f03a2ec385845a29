package sluice.enforcement.workqueue;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;

/**
 * Something that can keep a queue's sub-queues from sending: a pause, a limit or a breaker. Those
 * that it has refused are parked here. Guarded by its scheduler.
 */
abstract class Constraint {

  /** The usual wait before asking again. It bounds how late a change of policy is seen. */
  static final long RECHECK_NANOS = TimeUnit.SECONDS.toNanos(1);

  /** Apart for each band, so that a guaranteed share also holds behind a common limit. */
  final Map<ReadySubQueues.Band, TreeSet<SubQueue>> parked = new HashMap<>(2);

  String name = "";
  long number;
  int subQueues;
  long recheckNanos;

  /** Tells the scheduler that this may have opened. Any thread may run it, under any lock. */
  Runnable wake = () -> {};

  /** Returns 0 if the message may go now; else when to ask again, unless it is woken first. */
  abstract long nanosUntilOpen(ScheduledMessage message, long nowNanos);

  /** What a message waits for here, in words. */
  abstract String reason();

  /** Notes that a message under this constraint has passed its gate. */
  void dispatched(long nowNanos) {}

  /** Called once no sub-queue has this constraint any more. */
  void close() {}

  static int byRecheckTime(Constraint a, Constraint b) {
    return a.recheckNanos != b.recheckNanos
        ? Long.signum(a.recheckNanos - b.recheckNanos)
        : Long.compare(a.number, b.number);
  }
}
