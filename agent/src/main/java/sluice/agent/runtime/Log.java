package sluice.agent.runtime;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import sluice.policy.text.Printable;

/** Sluice's few lines, on standard error. It touches no logging framework of the host's. */
public final class Log {
  private static final int MAX_REMEMBERED = 200;
  private static final Set<String> said = Collections.newSetFromMap(new ConcurrentHashMap<>());

  private Log() {}

  public static void say(String message) {
    System.err.println("[sluice] " + Printable.line(message));
  }

  /** Says it unless something was already said on the same topic. */
  public static void once(String topic, String message) {
    if (isNew(topic)) {
      say(message);
    }
  }

  /** Reports a fault of Sluice's, once for each place and kind. */
  public static void fault(String where, Throwable fault) {
    if (isNew(where + fault.getClass().getName())) {
      StackTraceElement[] stack = fault.getStackTrace();
      say(
          "fault in "
              + where
              + "; traffic passes unmanaged there: "
              + fault
              + (stack.length > 0 ? " at " + stack[0] : ""));
    }
  }

  private static boolean isNew(String topic) {
    return said.size() < MAX_REMEMBERED && said.add(topic);
  }

  /** The first message that is not just a wrapper's. */
  public static String reasonOf(Throwable failure) {
    String message = failure.getMessage();
    Throwable cause = failure.getCause();
    if (cause != null && (message == null || message.equals(cause.toString()))) {
      return reasonOf(cause);
    }
    return message == null || failure instanceof Error ? failure.toString() : message;
  }
}
