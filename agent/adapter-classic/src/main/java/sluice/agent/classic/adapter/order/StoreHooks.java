package sluice.agent.classic.adapter.order;

import org.apache.activemq.broker.region.cursors.AbstractStoreCursor;
import org.apache.activemq.command.Message;

/** Keeps a store cursor from reading what went around it. */
public final class StoreHooks {
  private StoreHooks() {}

  public static boolean recoverUnlessAhead(
      AbstractStoreCursor cursor, Message message, boolean cached, AbstractStoreCursor self)
      throws Exception {
    return SortedCursor.skips(message) || cursor.recoverMessage(message, cached);
  }
}
