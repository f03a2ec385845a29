package sluice.controller.condition;

import static java.util.concurrent.TimeUnit.HOURS;

import java.util.function.Consumer;
import sluice.policy.model.Condition;
import sluice.policy.text.Printable;

/** Whether one condition holds: from when it is met until its hold after that has ended. */
final class ConditionState {
  private static final int LINES_AN_HOUR = 10;

  /** The same but for its hold and its place, after a reload. */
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

  /** Takes what was measured, in words. */
  void note(boolean isMet, String reading, long nowNanos) {
    failing = false;
    advance(isMet, reading, nowNanos);
  }

  /** What cannot be read is not met. */
  void noteFailure(String reason, long nowNanos) {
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
