package sluice.agent.qpid.adapter.dispatch;

import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import org.apache.qpid.server.message.MessageInstanceConsumer;
import org.apache.qpid.server.model.Queue;
import org.apache.qpid.server.queue.QueueConsumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/** Finds or creates the gate of each consumer of a queue. */
final class GatedConsumers {
  private static final SideTable<Object, GatedConsumer> ALL = new SideTable<>(GatedConsumer::close);
  private static final SideTable<Queue<?>, QueueCounts> COUNTS = new SideTable<>();

  private GatedConsumers() {}

  static @Nullable GatedConsumer find(MessageInstanceConsumer<?> consumer) {
    return ALL.get(consumer);
  }

  /**
   * The gate to ask before a dispatch; null if the policy has never needed one for this consumer,
   * and for a consumer of one of the broker's own sources, such as {@code $management}.
   */
  static @Nullable GatedConsumer toAsk(MessageInstanceConsumer<?> consumer) {
    GatedConsumer known = find(consumer);
    if (known != null
        || !(consumer instanceof QueueConsumer)
        || !(RUNTIME.features().measures() || RUNTIME.contentRemoval().isNeeded())) {
      return known;
    }
    QueueConsumer<?, ?> ofQueue = (QueueConsumer<?, ?>) consumer;
    QueueCounts counts = COUNTS.put(ofQueue.getQueue(), null, new QueueCounts(ofQueue.getQueue()));
    return ALL.put(consumer, null, new GatedConsumer(ofQueue, counts));
  }
}
