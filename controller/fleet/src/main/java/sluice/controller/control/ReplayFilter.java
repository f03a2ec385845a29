package sluice.controller.control;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.controller.analysis.WindowedMinimum;

/**
 * Lets in only the notes that are new and timely. It needs no common clock: a note's age is its
 * delay over the least that its sender's notes have had.
 */
public final class ReplayFilter {
  /** A note this many periods late is stale, and what it said is forgotten after as many. */
  public static final int PERIODS_FRESH = 3;

  /** A sender whose notes have all been late for this long may have had its clock stopped. */
  private static final int PERIODS_TO_FORGIVE = 10;

  private final Map<String, Sender> senders = new HashMap<>();

  /** What becomes of a note. */
  public enum Verdict {
    FRESH,
    /** A copy from another hub, or a word of a run that has not proved itself. */
    IGNORED,
    STALE
  }

  /** The caller has made sure that the sender is one of the fleet. */
  public Verdict judge(ControlMessage message, long arrivedNanos, long periodNanos) {
    return senders
        .computeIfAbsent(message.from, unused -> new Sender())
        .judge(message, arrivedNanos, (double) periodNanos / 1e6);
  }

  public void retain(Predicate<String> known) {
    senders.keySet().removeIf(known.negate());
  }

  private static final class Sender {

    private String run = "";
    private long number;
    private WindowedMinimum offset = new WindowedMinimum();
    private long timelyNanos;

    /** The heading of the first note of a run that has yet to prove itself. */
    private @Nullable ControlMessage claim;

    private long claimNanos;

    Verdict judge(ControlMessage message, long nowNanos, double periodMillis) {
      if ((double) (nowNanos - timelyNanos) / 1e6 > PERIODS_TO_FORGIVE * periodMillis
          && message.run.equals(run)
          && message.number > number
          && !provesNewRun(message, nowNanos, periodMillis)) {
        return Verdict.IGNORED;
      }
      if (!message.run.equals(run) && !provesNewRun(message, nowNanos, periodMillis)) {
        return Verdict.IGNORED;
      }
      if (message.number <= number) {
        return Verdict.IGNORED;
      }
      if (offset.add((double) nowNanos / 1e6 - (double) message.atMillis, nowNanos)
          > PERIODS_FRESH * periodMillis) {
        return Verdict.STALE;
      }
      claim = null;
      timelyNanos = nowNanos;
      number = message.number;
      return Verdict.FRESH;
    }

    /** Two notes must come as far apart as they were sent, while the old run is silent. */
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
