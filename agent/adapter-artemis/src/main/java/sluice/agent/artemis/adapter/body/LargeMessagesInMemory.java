package sluice.agent.artemis.adapter.body;

import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import sluice.agent.artemis.adapter.BrokerInternals;

/** Finds the large messages that a running broker's queues have in memory, and not from a page. */
final class LargeMessagesInMemory {
  private final List<Message> found = new ArrayList<>();
  private final long idsBelow;

  private LargeMessagesInMemory(long idsBelow) {
    this.idsBelow = idsBelow;
  }

  /** A message may be listed several times. */
  static List<Message> of(ActiveMQServer broker, long idsBelow) {
    LargeMessagesInMemory search = new LargeMessagesInMemory(idsBelow);
    for (Queue queue : BrokerInternals.queuesOf(broker)) {
      search.lookAtWaiting(queue);
      queue.getDeliveringMessages().values().forEach(sent -> sent.forEach(search::lookAt));
      queue.getScheduledMessages().forEach(search::lookAt);
      search.lookAtWaiting(queue); // For those that have come back meanwhile.
    }
    return search.found;
  }

  private void lookAtWaiting(Queue queue) {
    try (LinkedListIterator<MessageReference> waiting = queue.iterator()) {
      waiting.forEachRemaining(this::lookAt);
    } catch (NoSuchElementException ended) {
      // The last one has just left the queue.
    }
  }

  private void lookAt(MessageReference reference) {
    if (!reference.isPaged()
        && reference.getMessageID() < idsBelow
        && reference.getMessage().isLargeMessage()) {
      found.add(reference.getMessage());
    }
  }
}
