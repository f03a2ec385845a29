package sluice.enforcement.workqueue;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.policy.model.WindowSize;
import sluice.spi.host.Printable;

/**
 * The pause and the in-flight limits of one traffic class, which a gate enforces for its consumer.
 */
public final class DeliveryLimits {
  /** What a message waits for at an in-flight limit, in words. */
  static final String IN_FLIGHT = "an earlier message to be settled, under its limit.in-flight";

  private final @Nullable Policy pausedBy;
  private final List<InFlightLimiter> limiters = new ArrayList<>(1);
  private final List<String> sharers = new ArrayList<>(1);

  public DeliveryLimits(@Nullable Policy pausedBy) {
    this.pausedBy = pausedBy;
  }

  static String pauseOf(String policy) {
    return "the end of the pause in policy " + Printable.quoted(policy);
  }

  public void add(InFlightLimiter limiter, String sharer) {
    limiters.add(limiter);
    sharers.add(sharer);
  }

  public boolean pauses() {
    return pausedBy != null;
  }

  public boolean countsInFlight() {
    return !limiters.isEmpty();
  }

  /** What a message that was refused here waits for, in words. */
  public String reason() {
    return pausedBy != null ? pauseOf(pausedBy.name) : IN_FLIGHT;
  }

  /** Returns 0 if a message may go now; else when to ask again, unless the wake comes first. */
  public long nanosUntilOpen(BatchWait consumer, Runnable wake, long nowNanos) {
    if (pausedBy != null) {
      return Constraint.RECHECK_NANOS;
    }
    for (int i = 0; i < limiters.size(); i++) {
      InFlightLimiter limiter = limiters.get(i);
      String sharer = sharers.get(i);
      if (!limiter.hasRoom(sharer, wake) && !limiter.mayExceed(sharer, consumer, nowNanos)) {
        // Once an offer to another consumer has lapsed, the queue may have something else for this.
        return Math.min(
            Math.max(
                limiter.nanosUntilAHolderStalls(sharer, nowNanos), InFlightLimiter.OFFER_NANOS),
            Constraint.RECHECK_NANOS);
      }
    }
    return 0;
  }

  /**
   * Takes a place in each allowance, after {@link #nanosUntilOpen}.
   *
   * @return false, with nothing taken, if another queue's gate was faster
   */
  public boolean take(BatchWait consumer, WindowSize window, long nowNanos) {
    boolean stalled = consumer.nanosUntilStalled(nowNanos) == 0;
    boolean exceeds = false;
    boolean mayGo = true;
    for (int i = 0; i < limiters.size(); i++) {
      if (!limiters.get(i).take(sharers.get(i), consumer)) {
        exceeds = true;
        mayGo &= stalled && limiters.get(i).holdsSeveral(sharers.get(i), consumer);
      }
    }
    if (mayGo) {
      consumer.sent(exceeds, window, nowNanos);
    } else {
      giveBack(consumer);
    }
    return mayGo;
  }

  /** Gives back the places of a message that is settled. */
  public void release(BatchWait consumer, long nowNanos) {
    consumer.settled(nowNanos);
    giveBack(consumer);
  }

  private void giveBack(BatchWait consumer) {
    for (int i = 0; i < limiters.size(); i++) {
      limiters.get(i).release(sharers.get(i), consumer);
    }
  }
}
