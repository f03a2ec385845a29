package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.PriorityLinkedList;

/**
 * Hooks that keep a queue reading its page files when newer messages have bypassed them. A queue
 * reads its pages only while it has little in memory. Messages that overtook are left out of that
 * measure: if no consumer selects them, they would keep the older ones on disk for good.
 */
public final class DepageHooks {
  private DepageHooks() {}

  /** For the releases that count a queue's memory in a plain number. */
  public static int bytesInMemory(AtomicInteger memory, QueueImpl queue) {
    return (int) withoutOvertakers(memory.get(), queue, true);
  }

  public static int messagesInLists(PriorityLinkedList<?> lists, QueueImpl queue) {
    return (int) withoutOvertakers(lists.size(), queue, false);
  }

  static long withoutOvertakers(long total, QueueImpl queue, boolean inBytes) {
    try {
      SortedQueue sorted = SortedQueue.find(queue);
      if (sorted == null) {
        return total;
      }
      Overtakers overtakers = sorted.paged.overtakers;
      return total - (inBytes ? overtakers.queuedBytes() : overtakers.queuedMessages());
    } catch (Throwable fault) {
      LOG.fault("sorting a queue", fault);
      return total;
    }
  }
}
