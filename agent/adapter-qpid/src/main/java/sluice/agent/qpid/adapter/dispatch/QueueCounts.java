package sluice.agent.qpid.adapter.dispatch;

import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.apache.qpid.server.model.Queue;

/** The counts that all of one queue's consumers share. Any thread may use them. */
final class QueueCounts implements LongSupplier {
  /** Rises whenever a message that the core has recorded comes back to the queue. */
  final AtomicInteger returns = new AtomicInteger();

  private final WeakReference<Queue<?>> queue;

  QueueCounts(Queue<?> queue) {
    this.queue = new WeakReference<>(queue);
  }

  /** The messages that no consumer has taken. */
  @Override
  public long getAsLong() {
    Queue<?> alive = queue.get();
    return alive == null ? 0 : alive.getAvailableMessages();
  }
}
