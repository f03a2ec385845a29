package sluice.agent.classic.adapter.order;

import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;

/**
 * Keeps the broker's own cursor in order while it starts to move messages to disk.
 *
 * <p>For a message that is not persistent, the cursor asks twice whether memory is short. If memory
 * is freed between the two, it writes the new message to disk and leaves the earlier ones in
 * memory. It then delivers all that is on disk first. That remains possible only if memory both
 * runs short and is freed again within one call.
 */
final class BacklogOrder {
  private BacklogOrder() {}

  /** Adds a message. Memory that is short at the start counts as short until the end. */
  static boolean addLast(PendingMessageCursor backlog, MessageReference node, long maxWaitMillis)
      throws Exception {
    if (node.isPersistent() || backlog.hasSpace()) {
      return backlog.tryAddMessageLast(node, maxWaitMillis);
    }
    int mark = backlog.getMemoryUsageHighWaterMark();
    backlog.setMemoryUsageHighWaterMark(0);
    try {
      return backlog.tryAddMessageLast(node, maxWaitMillis);
    } finally {
      backlog.setMemoryUsageHighWaterMark(mark);
    }
  }
}
