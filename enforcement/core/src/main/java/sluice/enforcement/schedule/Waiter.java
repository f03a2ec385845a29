package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Gets one gate's messages through their rate limiters, and files a reservation whenever one must
 * wait. Calls to {@link #take} must not overlap.
 */
public final class Waiter {
  /**
   * A producer that is back within this time is flooding, and gets reservations for several
   * messages.
   */
  public static final long PROMPT_NANOS = MILLISECONDS.toNanos(4);

  public static final int FLOOD_BACKLOG = 1000;

  private Scheduler scheduler;
  private final Consumer<Reservation> wake;
  private volatile @Nullable Reservation reservation;

  /** How many reservations in a row were granted and not used. */
  private int wasted;

  private boolean knowsTime;
  private long lastSeenNanos;

  /**
   * Starts with no reservation.
   *
   * @param wake called on the scheduler's thread when a wait is over
   */
  public Waiter(Scheduler scheduler, Consumer<Reservation> wake) {
    this.scheduler = scheduler;
    this.wake = wake;
  }

  /**
   * Whether the message may go now; if so it is charged, and if not a wake will follow.
   *
   * @param backlog asked only for a new reservation: how many messages are ready, this one included
   */
  public <T> boolean take(
      LimiterChain chain, long bytes, T message, ToIntFunction<T> backlog, LongSupplier clock) {
    Reservation previous = reservation;
    if (previous != null) {
      Reservation.Answer answer = previous.use(chain, bytes);
      if (answer != Reservation.Answer.ASK_AGAIN) {
        wasted = answer == Reservation.Answer.GO ? 0 : wasted;
        return answer == Reservation.Answer.GO;
      }
      reservation = null;
    }
    boolean passed =
        passes(chain, bytes, clock)
            || (previous != null && passesInsteadOf(previous, chain, bytes, clock));
    wasted = passed ? 0 : wasted;
    if (!passed) {
      boolean continues = previous != null && previous.isInUse();
      scheduler = scheduler.current();
      Reservation next =
          new Reservation(scheduler, chain, bytes, backlog.applyAsInt(message), continues, wake);
      reservation = next;
      scheduler.submit(next);
    }
    if (previous != null) {
      previous
          .end(); // Last, so that the new reservation is queued before the refund frees a limiter.
    }
    return passed;
  }

  /** The reservation that it last asked for, unless it has passed without one since. */
  public @Nullable Reservation reservation() {
    return reservation;
  }

  /** Any thread may ask. */
  public boolean isWaiting() {
    Reservation current = reservation;
    return current != null && current.isWaiting();
  }

  /** Withdraws its reservation. Any thread may call. */
  public void withdraw() {
    Reservation current = reservation;
    if (current != null) {
      current.end();
    }
  }

  /** The position in the chain of the limiter at which it waits, or 0 if that is not known yet. */
  public int obstacle() {
    Reservation current = reservation;
    return current == null ? 0 : Math.max(0, current.chain.indexOf(current.waitsAt));
  }

  /**
   * Whether the message may pass on a reservation that was granted for another. A provider can
   * offer two messages alternately, each just when the other's reservation is granted. Neither
   * would ever go, so the second time the current one uses that grant.
   */
  private boolean passesInsteadOf(
      Reservation granted, LimiterChain chain, long bytes, LongSupplier clock) {
    return granted.isUnused()
        && ++wasted > 1
        && chain.tryPassFor(granted.chain, bytes, clock.getAsLong());
  }

  /**
   * Tries to pass without a reservation. Reading the clock is half of what a message costs here, so
   * most do without.
   */
  private boolean passes(LimiterChain chain, long bytes, LongSupplier clock) {
    if (knowsTime && chain.tryPassAmply(bytes, lastSeenNanos)) {
      return true;
    }
    knowsTime = true;
    lastSeenNanos = clock.getAsLong();
    // Twice, since to a thread that paused after its reading, what others paid since is a debt.
    return chain.tryPass(bytes, lastSeenNanos) || chain.tryPass(bytes, clock.getAsLong());
  }
}
