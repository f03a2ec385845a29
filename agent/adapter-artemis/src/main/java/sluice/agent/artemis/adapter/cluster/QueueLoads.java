package sluice.agent.artemis.adapter.cluster;

import java.util.Collection;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import sluice.agent.artemis.adapter.order.OrderHooks;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.order.QueueScheduler;

/** Measures how busy a queue is, for the other brokers of a fleet. */
public final class QueueLoads {
  private QueueLoads() {}

  public static QueueLoad of(Queue queue) {
    Collection<Consumer> workers = queue.getConsumers();
    workers.removeIf(consumer -> !(consumer instanceof ServerConsumer));
    QueueScheduler<?> scheduler = OrderHooks.schedulerOf(queue);
    boolean selects =
        (scheduler != null && scheduler.holdsSome())
            || workers.stream().anyMatch(worker -> worker.getFilter() != null);
    return new QueueLoad(
        waitingIn(queue),
        queue.getMessagesAdded(),
        workers.isEmpty()
            ? QueueLoad.Workers.NONE
            : selects ? QueueLoad.Workers.SELECTIVE : QueueLoad.Workers.TAKE_ANY);
  }

  static long waitingIn(Queue queue) {
    return Math.max(
        0, queue.getMessageCount() - queue.getDeliveringCount() - queue.getScheduledCount());
  }
}
