package sluice.agent.classic.adapter.dispatch;

import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.command.MessageId;

/**
 * Tells a passing fault in one queue's order checks for a bridge from a lasting one. A message
 * waits out the first kind, but the second must not stop the bridge. Guarded by the queue's
 * dispatch lock.
 */
final class OrderCheckFaults {
  static final int MOST_IN_A_ROW = 40;

  /** A message that another consumer takes is never checked again, and would stay in the map. */
  private static final int MOST_MESSAGES = 10_000;

  private final Map<MessageId, Integer> inARow = new HashMap<>();
  private boolean lasting;

  /** Notes a check that ended without a fault, whatever its answer. */
  void checked(MessageId message) {
    lasting = false;
    if (!inARow.isEmpty()) {
      inARow.remove(message);
    }
  }

  /**
   * Notes a fault, and returns whether it is a lasting one. It is once one message's check has
   * failed many times in a row, and then until any check works again.
   */
  boolean failed(MessageId message) {
    if (inARow.size() >= MOST_MESSAGES) {
      inARow.clear();
    }
    if (!lasting && inARow.merge(message, 1, Integer::sum) >= MOST_IN_A_ROW) {
      inARow.remove(message);
      lasting = true;
    }
    return lasting;
  }
}
