package sluice.controller.control;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.controller.analysis.WindowedMinimum;

/**
 * Filters out control messages that are repeated, replayed or late. It needs no common clock: a
 * message's age is how much its delay exceeds the least delay seen from its sender.
 */
public final class ReplayFilter {
  /**
   * A message that is this many periods late is stale, and its content is forgotten after as many.
   */
  public static final int PERIODS_FRESH = 3;

  /** A sender whose messages have all been late for this long may have had its clock stopped. */
  private static final int PERIODS_TO_FORGIVE = 10;

  private final Map<String, Sender> senders = new HashMap<>();

  /** Whether a message is accepted. */
  public enum Result {
    FRESH,
    /**
     * A duplicate from another control connection, or a message from a run of the sender that is
     * not yet confirmed.
     */
    IGNORED,
    STALE
  }

  /** Checks a message. The caller has made sure that the sender belongs to the fleet. */
  public Result classify(ControlMessage message, long arrivedNanos, long periodNanos) {
    return senders
        .computeIfAbsent(message.from, unused -> new Sender())
        .classify(message, arrivedNanos, (double) periodNanos / 1e6);
  }

  public void retain(Predicate<String> known) {
    senders.keySet().removeIf(known.negate());
  }

  private static final class Sender {

    private String run = "";
    private long number;
    private WindowedMinimum offset = new WindowedMinimum();
    private long timelyNanos;

    /** The heading of the first message of a run that is not yet confirmed. */
    private @Nullable ControlMessage claim;

    private long claimNanos;

    Result classify(ControlMessage message, long nowNanos, double periodMillis) {
      if ((double) (nowNanos - timelyNanos) / 1e6 > PERIODS_TO_FORGIVE * periodMillis
          && message.run.equals(run)
          && message.number > number
          && !provesNewRun(message, nowNanos, periodMillis)) {
        return Result.IGNORED;
      }
      if (!message.run.equals(run) && !provesNewRun(message, nowNanos, periodMillis)) {
        return Result.IGNORED;
      }
      if (message.number <= number) {
        return Result.IGNORED;
      }
      if (offset.add((double) nowNanos / 1e6 - (double) message.atMillis, nowNanos)
          > PERIODS_FRESH * periodMillis) {
        return Result.STALE;
      }
      claim = null;
      timelyNanos = nowNanos;
      number = message.number;
      return Result.FRESH;
    }

    /**
     * Confirms a new run. Two of its messages must arrive about as far apart as they were sent,
     * while the old run is silent.
     */
    private boolean provesNewRun(ControlMessage message, long nowNanos, double periodMillis) {
      ControlMessage first = claim;
      double sentApart = first == null ? 0 : (double) (message.atMillis - first.atMillis);
      double cameApart = (double) (nowNanos - claimNanos) / 1e6;
      if (first == null
          || !first.run.equals(message.run)
          || cameApart < sentApart / 2
          || cameApart > sentApart + PERIODS_FRESH * periodMillis) {
        claim =
            new ControlMessage(
                message.fleet,
                message.from,
                message.to,
                message.run,
                message.atMillis,
                message.number,
                Collections.emptyList());
        claimNanos = nowNanos;
        return false;
      }
      if (sentApart < periodMillis / 2) {
        return false;
      }

      run = message.run;
      number = first.number;
      offset = new WindowedMinimum();
      return true;
    }
  }
}
