package sluice.it.differential;

import org.jspecify.annotations.Nullable;

/**
 * One message to send. Numbers rise in the order of each sender's sends.
 *
 * @param branch which of the program's destinations it goes to
 * @param grade 0, 1 or 2, from which some policies take its importance
 * @param lifeMillis its time to live, or 0
 */
public record Letter(
    int number,
    int sender,
    int branch,
    int grade,
    String tenant,
    boolean red,
    @Nullable String group,
    boolean persistent,
    int priority,
    Body body,
    int size,
    long lifeMillis,
    long delayMillis) {
  /** A time to live that no run outlasts. */
  static final long LONG_LIFE_MILLIS = 86_400_000;

  public enum Body {
    NONE,
    TEXT,
    BYTES,
    MAP,
    STREAM,
    OBJECT
  }

  /** Whether timing decides if it arrives. */
  boolean mayExpire() {
    return lifeMillis != 0 && lifeMillis != LONG_LIFE_MILLIS;
  }

  boolean isScheduled() {
    return delayMillis != 0;
  }

  @Override
  public String toString() {
    return "#%d to b%d grade %d %s %s priority %d %s %d"
            .formatted(number, branch, grade, tenant, red ? "red" : "blue", priority, body, size)
        + (persistent ? " persistent" : "")
        + (group == null ? "" : " group " + group)
        + (lifeMillis == 0 ? "" : " lives " + lifeMillis)
        + (isScheduled() ? " after " + delayMillis : "");
  }
}
