package sluice.agent.artemis.adapter.dispatch;

import java.lang.ref.WeakReference;
import java.util.function.LongSupplier;
import org.apache.activemq.artemis.core.server.Queue;
import sluice.agent.reflect.SideTable;

/** Counts the messages in one queue that are due but have not been delivered to any consumer. */
final class UndeliveredCount implements LongSupplier {
  private static final SideTable<Queue, UndeliveredCount> ALL = new SideTable<>();

  private final WeakReference<Queue> queue;

  private UndeliveredCount(Queue queue) {
    this.queue = new WeakReference<>(queue);
  }

  static UndeliveredCount of(Queue queue) {
    return ALL.put(queue, null, new UndeliveredCount(queue));
  }

  @Override
  public long getAsLong() {
    Queue live = queue.get();
    return live == null
        ? 0
        : live.getMessageCount() - live.getDeliveringCount() - live.getScheduledCount();
  }
}
