package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.cursors.PendingList;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.QueueDispatchPendingList;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.reflect.RequiredMembers;

/**
 * Keeps in order the messages that closing consumers give back to a queue.
 *
 * <p>The broker puts them behind what earlier consumers gave back. That is in order as long as each
 * consumer takes all of those at once, which a held one does not.
 */
public final class ReturnHooks {
  static final Field RETURNED =
      RequiredMembers.field(QueueDispatchPendingList.class, "redeliveredWaitingDispatch");

  private ReturnHooks() {}

  /** Called under the queue's dispatch lock. */
  public static void addInOrder(
      QueueDispatchPendingList waiting,
      List<MessageReference> messages,
      boolean toHead,
      Queue queue) {
    boolean joinsOthers = waiting.hasRedeliveries() && !messages.isEmpty();
    waiting.addForRedelivery(messages, toHead);
    try {
      PendingMessageCursor cursor = queue.getMessages();
      if (cursor instanceof SortedCursor) {
        messages.forEach(((SortedCursor) cursor).buffer::cameBack);
      }
      if (joinsOthers && RUNTIME.features().gatesConsumers()) {
        PendingList returned = (PendingList) RequiredMembers.read(RETURNED, waiting);
        List<MessageReference> all = new ArrayList<>(returned.size());
        returned.forEach(all::add);
        all.sort(orderOf(queue));
        returned.clear();
        all.forEach(returned::addMessageLast);
      }
    } catch (Throwable fault) {
      LOG.fault("sorting what a consumer gave back", fault);
    }
  }

  private static Comparator<MessageReference> orderOf(Queue queue) {
    PendingMessageCursor cursor = queue.getMessages();
    return cursor instanceof SortedCursor
        ? Comparator.comparing(((SortedCursor) cursor).buffer::rankOf)
        : Comparator.comparingLong(message -> MessageFields.stampOf(message.getMessage()));
  }
}
