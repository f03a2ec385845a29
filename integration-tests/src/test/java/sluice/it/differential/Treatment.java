package sluice.it.differential;

import java.util.List;
import java.util.Locale;

/**
 * What the broker and the policy do to a program's destinations. The names say it, so one policy
 * file serves all programs.
 *
 * @param spilling whether the broker has memory for only a few of its messages
 */
public record Treatment(boolean spilling, Rank rank, boolean fair, Window window, Limit limit) {
  /** The largest batch that a {@link Window#FIRM} window lets a consumer fill. */
  public static final int FIRM_BATCH = 5;

  /** It drops and shapes nothing. */
  public static final String POLICY =
      """
      capacity: {dispatch: 1500 KB/s, ingress: 3 MB/s}
      links:
        thin: {when: {client-id: "*7"}, dispatch: 200 KB/s}
      policies:
        - {when: {destination: "*.selector.>", selector: "grade = 0"}, importance: low}
        - {when: {destination: "*.selector.>", selector: "grade = 2"}, importance: high}
        - when: {destination: "*.publisher.>", selector: "grade = 0", operation: publish}
          importance: low
        - when:
            {destination: "*.publisher.>", selector: "grade = 2", operation: publish, not: {user: x}}
          importance: critical
        - {when: {destination: "*.priority.>"}, importance: jms-priority}
        - {when: {destination: "*.*.fair.>"}, fair: {by: tenant}}
        - {when: {destination: "*.*.*.off.>"}, window: off}
        - {when: {destination: "*.*.*.single.>"}, window: {messages: 1, patience: 10 ms}}
        - {when: {destination: "*.*.*.firm.>"}, window: {messages: 6, patience: 24 h}}
        - {when: {destination: "*.*.*.*.rate.>"}, limit: {rate: 50/s, per: destination}}
        - when: {destination: "*.*.*.*.bandwidth.>", selector: "grade < 2"}
          limit: {bandwidth: 50 KB/s, per: client}
        - when: {destination: "*.*.*.*.intake.>", operation: publish}
          limit: {rate: 100/s, per: destination}
        - {when: {destination: "*.*.*.*.tenants.>"}, limit: {rate: 100/s, per: {property: tenant}}}
        - when: {destination: "*.*.*.*.grades.>", selector: "grade = 0"}
          guarantee: 20%
          limit: {rate: 50/s, per: destination}
        - when: {destination: "*.*.*.*.grades.>", selector: "grade = 2", not: {older-than: 50 ms}}
          pause: true
        - when: {destination: "*.*.*.*.workers.>"}
          precedence: 1
          fair: {by: tenant, weights: {t0: 3}, cost: time}
          limit: {in-flight: 3, per: destination}
          window: {patience: 10 ms}
      """;

  /** Where a message's importance comes from. */
  public enum Rank {
    EQUAL,
    SELECTOR,
    PUBLISHER,
    PRIORITY
  }

  public enum Window {
    USUAL,
    OFF,
    SINGLE,
    /** Its patience never ends, so no timer makes up for a lost wake-up. */
    FIRM
  }

  public enum Limit {
    NONE,
    RATE,
    BANDWIDTH,
    INTAKE,
    /** A rate for each tenant. */
    TENANTS,
    /** A guaranteed share at a rate for one grade, and a brief pause for another. */
    GRADES,
    /** A limit on the messages in flight, and shares of time. */
    WORKERS
  }

  public String prefix() {
    return "%s.%s.%s.%s.%s"
        .formatted(spilling ? "spilling" : "roomy", rank, fair ? "fair" : "fifo", window, limit)
        .toLowerCase(Locale.ROOT);
  }

  public boolean sorts() {
    return fair || rank != Rank.EQUAL || limit == Limit.WORKERS;
  }

  /** Of the letters with one standing, those for which this is equal keep their order. */
  public Object subQueueOf(Letter letter) {
    return List.of(
        fair || limit == Limit.TENANTS || limit == Limit.WORKERS ? letter.tenant() : "",
        limit == Limit.GRADES ? letter.grade() : 0);
  }

  /** Whether some of a queue's letters can have to wait while others go. */
  public boolean schedules() {
    return limit == Limit.TENANTS || limit == Limit.GRADES || limit == Limit.WORKERS;
  }

  /** Higher for a more important letter. */
  public int standing(Letter letter) {
    return switch (rank) {
      case EQUAL -> 0;
      case SELECTOR, PUBLISHER -> letter.grade();
      case PRIORITY -> letter.priority();
    };
  }
}
