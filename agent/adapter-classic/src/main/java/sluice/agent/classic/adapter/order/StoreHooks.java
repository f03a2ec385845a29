package sluice.agent.classic.adapter.order;

import org.apache.activemq.broker.region.cursors.AbstractStoreCursor;
import org.apache.activemq.command.Message;

/**
 * A hook that keeps the broker's cursor from reading a message from the store that has already
 * bypassed it.
 */
public final class StoreHooks {
  private StoreHooks() {}

  public static boolean recoverUnlessAhead(
      AbstractStoreCursor cursor, Message message, boolean cached, AbstractStoreCursor self)
      throws Exception {
    return SortedCursor.skips(message) || cursor.recoverMessage(message, cached);
  }
}
