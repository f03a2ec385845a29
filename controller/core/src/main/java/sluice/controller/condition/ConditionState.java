package sluice.controller.condition;

import static java.util.concurrent.TimeUnit.HOURS;

import java.util.function.Consumer;
import sluice.policy.model.Condition;
import sluice.spi.host.Printable;

/**
 * Tracks whether one condition holds, and logs its changes. It holds from when it is met until its
 * {@code hold} time has passed since it was last met.
 */
final class ConditionState {
  private static final int LINES_AN_HOUR = 10;

  /**
   * Replaced on a reload by one that can differ only in its {@code hold} and its location in the
   * file.
   */
  Condition condition;

  boolean holds;

  private final Consumer<String> log;
  private boolean met;
  private long endedNanos;
  private boolean failing;
  private int lines;
  private long firstLineNanos;

  ConditionState(Condition condition, Consumer<String> log) {
    this.condition = condition;
    this.log = log;
  }

  /**
   * Records whether the condition is met. {@code reading} is the measured value, in words for the
   * log.
   */
  void update(boolean isMet, String reading, long nowNanos) {
    failing = false;
    advance(isMet, reading, nowNanos);
  }

  /** Records that the metric could not be read, which counts as not met. */
  void recordFailure(String reason, long nowNanos) {
    if (!failing) {
      say("cannot be read, and is not met until it can: " + reason, nowNanos);
    }
    failing = true;
    advance(false, "", nowNanos);
  }

  private void advance(boolean isMet, String reading, long nowNanos) {
    endedNanos = met && !isMet ? nowNanos : endedNanos;
    met = isMet;
    boolean next = met || (holds && nowNanos - endedNanos < condition.holdNanos);
    if (next != holds) {
      holds = next;
      say((holds ? "holds" : "has ended") + (reading.isEmpty() ? "" : ": " + reading), nowNanos);
    }
  }

  private void say(String what, long nowNanos) {
    if (lines == 0 || nowNanos - firstLineNanos >= HOURS.toNanos(1)) {
      lines = 0;
      firstLineNanos = nowNanos;
    }
    if (++lines <= LINES_AN_HOUR) {
      log.accept(
          "condition "
              + Printable.quoted(condition.name)
              + " "
              + what
              + (lines == LINES_AN_HOUR
                  ? " -- no more of its changes are logged this hour; if it flaps, give it a longer 'hold'"
                  : ""));
    }
  }
}
