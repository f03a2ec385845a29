package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.Arrays;
import java.util.List;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.BrokerId;
import sluice.agent.classic.adapter.Bridges;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.fleet.RemoteWorkers;
import sluice.spi.order.QueueScheduler;

/** Connects a queue's bridges to {@link RemoteWorkers}, and tells other brokers of its backlog. */
public final class RemoteBacklogs {
  private RemoteBacklogs() {}

  public static QueueLoad loadOf(Queue queue) {
    if (!queue.getDestinationStatistics().isEnabled()) {
      return QueueLoad.UNKNOWN;
    }
    List<Subscription> workers = queue.getConsumers();
    workers.removeIf(consumer -> consumer.isBrowser() || Bridges.owns(consumer));
    PacedQueue paced = PacedQueue.of(queue);
    QueueScheduler<?> scheduler = paced.scheduler();
    boolean selects =
        (scheduler != null && scheduler.holdsSome())
            || workers.stream().anyMatch(worker -> worker.getSelector() != null);
    // The broker's counts can drift, and must not make idle workers look busy for good.
    boolean allAreIdle =
        !workers.isEmpty()
            && workers.stream()
                .allMatch(
                    worker -> worker.getPrefetchSize() > 0 && worker.getDispatchedQueueSize() == 0);
    return new QueueLoad(
        allAreIdle ? 0 : Math.max(0, paced.backlog(0)),
        queue.getDestinationStatistics().getEnqueues().getCount(),
        workers.isEmpty()
            ? QueueLoad.Workers.NONE
            : selects ? QueueLoad.Workers.SELECTIVE : QueueLoad.Workers.TAKE_ANY);
  }

  /**
   * Whether the bridge needs credit from the far broker for this message: it is known how busy all
   * of the queue's workers are, and one elsewhere could take the message.
   */
  static boolean needsCredit(String far, Subscription bridge, MessageReference node, Queue queue) {
    RemoteWorkers remote = RUNTIME.remoteWorkers();
    if (!remote.areKnownAt(far, queue.getName()) || Bridges.checksDuplicates(bridge)) {
      return false;
    }
    BrokerId[] visited = node.getMessage().getBrokerPath();
    boolean hasOtherWay = false;
    for (Subscription other : queue.getConsumers()) {
      GatedConsumer gated =
          Bridges.owns(other) ? GatedConsumer.toAsk((AbstractSubscription) other) : null;
      String elsewhere = gated == null ? null : gated.farBroker;
      if (elsewhere == null) {
        hasOtherWay |= !other.isBrowser();
      } else if (!elsewhere.equals(far)
          && (visited == null || !Arrays.asList(visited).contains(new BrokerId(elsewhere)))) {
        if (!remote.areKnownAt(elsewhere, queue.getName())) {
          return false;
        }
        hasOtherWay = true;
      }
    }
    return hasOtherWay;
  }
}
