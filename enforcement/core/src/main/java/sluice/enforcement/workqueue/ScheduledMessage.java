package sluice.enforcement.workqueue;

import java.util.Comparator;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.schedule.LimiterChain;
import sluice.spi.order.QueueScheduler;

/** One waiting message, as its queue's scheduler knows it. Guarded by that scheduler. */
public final class ScheduledMessage implements QueueScheduler.Entry<Object> {
  static final Comparator<ScheduledMessage> IN_ORDER =
      (a, b) ->
          a.order != b.order ? Long.compare(a.order, b.order) : Long.compare(a.number, b.number);

  static final Comparator<ScheduledMessage> BY_DUE_TIME =
      (a, b) ->
          a.dueNanos != b.dueNanos ? Long.signum(a.dueNanos - b.dueNanos) : IN_ORDER.compare(a, b);

  /** Where a message is. Only one that is listed can be chosen. */
  enum State {
    /** In its sub-queue's list. */
    LISTED,
    /** Behind an earlier message of its group, which cannot go yet. */
    BEHIND_GROUP,
    /** Waiting until {@link #dueNanos}, for a retry or a quiet period. */
    DELAYED,
    /** It failed in an outage, and waits for its breaker to close. */
    SET_ASIDE,
    /** In none of these places: it is being moved, or has been removed. */
    NOWHERE
  }

  final SubQueueScheduler scheduler;
  final long number;
  final long arrivalNanos;
  final long bytes;

  volatile @Nullable Object message;
  SubQueue subQueue;
  State state = State.NOWHERE;

  /** Its place in the queue, lowest first. Negative if it came back from a consumer. */
  long order;

  long dueNanos;
  boolean hasFailed;
  MessageGroups.@Nullable Group group;
  @Nullable ScheduledMessage earlierInGroup;
  @Nullable ScheduledMessage laterInGroup;
  QuietPeriods.@Nullable Period quiet;

  ScheduledMessage(
      SubQueueScheduler scheduler,
      Object message,
      SubQueue subQueue,
      long number,
      long arrivalNanos,
      long bytes) {
    this.scheduler = scheduler;
    this.message = message;
    this.subQueue = subQueue;
    this.number = number;
    this.order = number;
    this.arrivalNanos = arrivalNanos;
    this.bytes = bytes;
  }

  @Override
  public @Nullable Object message() {
    return message;
  }

  @Override
  public Object standing() {
    synchronized (scheduler) {
      return subQueue.rules.id();
    }
  }

  /**
   * The rate limiters that the scheduler has passed for this message, so that its gate must charge
   * them but not wait for them. Null if there are none.
   */
  public @Nullable LimiterChain grantedLimiters() {
    synchronized (scheduler) {
      return scheduler.constraints.grantedTo(subQueue);
    }
  }

  /** Gives back what the scheduler has charged for it in advance, since its gate now charges. */
  public void endGrant() {
    synchronized (scheduler) {
      scheduler.constraints.endGrant();
    }
  }

  /**
   * Notes that the message has passed its gate.
   *
   * @return what wants to hear how the delivery ends; null if nothing does
   */
  public @Nullable ScheduledDelivery dispatched(long wireBytes) {
    return scheduler.dispatched(this, wireBytes);
  }
}
