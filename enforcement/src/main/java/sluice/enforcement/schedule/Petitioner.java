package sluice.enforcement.schedule;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Gets one flow's messages through their routes, one turn after another. Calls to {@link #take}
 * must not overlap.
 */
public final class Petitioner {
  /** A producer that is back within this time is flooding, and gets turns for several messages. */
  public static final long PROMPT_NANOS = MILLISECONDS.toNanos(4);

  public static final int FLOOD_BACKLOG = 1000;

  private Scheduler scheduler;
  private final Consumer<Turn> wake;
  private volatile @Nullable Turn turn;

  /** Granted turns in a row on which no message went. */
  private int wasted;

  private boolean knowsTime;
  private long lastSeenNanos;

  /** Takes what to call on the scheduler's thread when a wait is over. */
  public Petitioner(Scheduler scheduler, Consumer<Turn> wake) {
    this.scheduler = scheduler;
    this.wake = wake;
  }

  /**
   * Whether the message may go now; if so it is charged, and if not a wake will follow.
   *
   * @param backlog asked only for a new turn: how many messages are ready, this one included
   */
  public <T> boolean take(
      Route route, long bytes, T message, ToIntFunction<T> backlog, LongSupplier clock) {
    Turn previous = turn;
    if (previous != null) {
      Turn.Answer answer = previous.use(route, bytes);
      if (answer != Turn.Answer.ASK_AGAIN) {
        wasted = answer == Turn.Answer.GO ? 0 : wasted;
        return answer == Turn.Answer.GO;
      }
      turn = null;
    }
    boolean passed =
        passes(route, bytes, clock)
            || (previous != null && passesInsteadOf(previous, route, bytes, clock));
    wasted = passed ? 0 : wasted;
    if (!passed) {
      boolean continues = previous != null && previous.isInUse();
      scheduler = scheduler.current();
      Turn next = new Turn(scheduler, route, bytes, backlog.applyAsInt(message), continues, wake);
      turn = next;
      scheduler.submit(next);
    }
    if (previous != null) {
      previous.end(); // Last, so that the new turn is in line before the refund frees a stage.
    }
    return passed;
  }

  /** The turn that it last asked for, unless it has passed without one since. */
  public @Nullable Turn turn() {
    return turn;
  }

  /** Any thread may ask. */
  public boolean isWaiting() {
    Turn current = turn;
    return current != null && current.isWaiting();
  }

  /** Gives up its place in line. Any thread may call. */
  public void withdraw() {
    Turn current = turn;
    if (current != null) {
      current.end();
    }
  }

  /** The place in its route of the stage at which it waits, or 0 if that is not known yet. */
  public int obstacle() {
    Turn current = turn;
    return current == null ? 0 : Math.max(0, current.route.placeOf(current.waitsAt));
  }

  /**
   * A provider can offer two messages in turn, each just when the other's turn has come. Neither
   * would ever go, so the second time the one at hand takes that turn.
   */
  private boolean passesInsteadOf(Turn granted, Route route, long bytes, LongSupplier clock) {
    return granted.isUnused()
        && ++wasted > 1
        && route.tryPassFor(granted.route, bytes, clock.getAsLong());
  }

  /** Reading the clock is half of what a message costs here, so most do without. */
  private boolean passes(Route route, long bytes, LongSupplier clock) {
    if (knowsTime && route.tryPassAmply(bytes, lastSeenNanos)) {
      return true;
    }
    knowsTime = true;
    lastSeenNanos = clock.getAsLong();
    // Twice, since to a thread that paused after its reading, what others paid since is a debt.
    return route.tryPass(bytes, lastSeenNanos) || route.tryPass(bytes, clock.getAsLong());
  }
}
