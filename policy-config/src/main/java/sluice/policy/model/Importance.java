package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A policy's {@code importance}: a fixed level from 0 to 9, the message's own JMS priority, or the
 * importance of the message that the sending thread is handling.
 */
public final class Importance {
  public static final int DEFAULT = 4;
  public static final int HIGHEST = 9;
  public static final int LEVELS = HIGHEST + 1;

  /** The levels that have a name. */
  public static final Map<String, Integer> NAMED = named();

  private final boolean fromMessage;
  private final boolean inherits;

  /** The level, or the highest that a message can claim. */
  private final int bound;

  private Importance(boolean fromMessage, boolean inherits, int bound) {
    this.fromMessage = fromMessage;
    this.inherits = inherits;
    this.bound = bound;
  }

  public static Importance of(int level) {
    return new Importance(false, false, level);
  }

  public static Importance ofJmsPriority() {
    return new Importance(true, false, HIGHEST);
  }

  /**
   * Takes the importance of the message being handled. Where there is none, as in a broker, it is
   * the message's own priority.
   */
  public static Importance inherited() {
    return new Importance(true, true, HIGHEST);
  }

  public boolean inherits() {
    return inherits;
  }

  public Importance atMost(int ceiling) {
    return new Importance(fromMessage, inherits, Math.min(bound, ceiling));
  }

  public boolean dependsOnMessage() {
    return fromMessage;
  }

  public int levelFor(int jmsPriority) {
    return fromMessage ? Math.max(0, Math.min(bound, jmsPriority)) : bound;
  }

  private static Map<String, Integer> named() {
    Map<String, Integer> named = new LinkedHashMap<>();
    named.put("low", 1);
    named.put("medium", DEFAULT);
    named.put("high", 7);
    named.put("critical", HIGHEST);
    return Collections.unmodifiableMap(named);
  }
}
