package sluice.agent.runtime;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import sluice.agent.telemetry.DiscoveryProperty;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.spi.host.Printable;

/** Sluice's log, which goes to standard error. It touches no logging framework of the host's. */
public final class Log {
  /** What the {@code status} command reports. */
  public static final AgentHealth HEALTH = new AgentHealth(System::nanoTime);

  private static final int MAX_REMEMBERED = 200;
  private static final Set<String> remarkTopics = ConcurrentHashMap.newKeySet();

  /**
   * The topics of faults. Kept apart from the remarks, so that remarks on many policies cannot use
   * up the limit and silence a fault.
   */
  private static final Set<String> faultTopics = ConcurrentHashMap.newKeySet();

  private static final Set<String> exemptions = ConcurrentHashMap.newKeySet();

  private Log() {}

  public static void say(String message) {
    System.err.println("[sluice] " + Printable.line(message));
  }

  /** Logs the message unless one was already logged on the same topic. */
  public static void once(String topic, String message) {
    if (isNew(remarkTopics, topic)) {
      say(message);
    }
  }

  /**
   * Reports a fault in Sluice. Each is counted, and the first for each place and exception class is
   * logged.
   */
  public static void fault(String where, Throwable fault) {
    if (isNew(faultTopics, where + fault.getClass().getName())) {
      StackTraceElement[] stack = fault.getStackTrace();
      String message =
          "fault in "
              + where
              + "; traffic passes unmanaged there: "
              + fault
              + (stack.length > 0 ? " at " + stack[0] : "");
      if (fault instanceof LinkageError) {
        HEALTH.unmanaged(message); // A missing member or a failed initializer never heals.
      }
      HEALTH.describeFault(message);
      HEALTH.countFault();
      say(message);
    } else {
      HEALTH.countFault();
    }
  }

  /** Logs once why a provider, or part of one, runs unmanaged. */
  public static void unmanaged(String topic, String reason) {
    if (isNew(faultTopics, topic)) {
      HEALTH.unmanaged(reason);
      DiscoveryProperty.explain(reason);
      say(reason);
    }
  }

  /**
   * Says once, in the log and in {@code status}, that Sluice does not sort or pace some traffic
   * because that would not be safe. The sentence names the traffic and the reason.
   */
  public static void leftAlone(String topic, String sentence) {
    if (isNew(exemptions, topic)) {
      HEALTH.leftAlone(sentence);
      say(sentence);
    }
  }

  /** Logs once that the policy's limit does not apply to a link between brokers. */
  public static void waivedBetweenBrokers(String policy) {
    leftAlone(
        "limit between brokers " + policy,
        "the limit of policy "
            + Printable.quoted(policy)
            + " is not applied between brokers, where other traffic would wait behind it;"
            + " it applies to this broker's own clients");
  }

  private static boolean isNew(Set<String> said, String topic) {
    return said.size() < MAX_REMEMBERED && said.add(topic);
  }

  /** The failure's message, skipping exceptions that only wrap their cause. */
  public static String reasonOf(Throwable failure) {
    String message = failure.getMessage();
    Throwable cause = failure.getCause();
    if (cause != null && (message == null || message.equals(cause.toString()))) {
      return reasonOf(cause);
    }
    return message == null || failure instanceof Error ? failure.toString() : message;
  }
}
