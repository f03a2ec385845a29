package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.Arrays;
import java.util.List;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.BrokerId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.RemoteWorkers;
import sluice.spi.order.QueueScheduler;

/** Connects a queue's bridges to {@link RemoteWorkers}, and tells other brokers of its backlog. */
public final class RemoteBacklogs {
  private RemoteBacklogs() {}

  /** See {@link ManagedBroker#backlogOf}. */
  public static long backlogOf(Queue queue) {
    List<Subscription> workers = queue.getConsumers();
    workers.removeIf(consumer -> consumer.isBrowser() || Bridges.owns(consumer));
    PacedQueue paced = PacedQueue.of(queue);
    QueueScheduler<?> scheduler = paced.scheduler();
    boolean allAreBusy =
        !workers.isEmpty()
            && (scheduler == null || !scheduler.holdsSome())
            && workers.stream().noneMatch(worker -> worker.getSelector() != null)
            && workers.stream()
                .anyMatch(
                    worker -> worker.getDispatchedQueueSize() > 0 || worker.getPrefetchSize() == 0);
    return allAreBusy ? Math.max(0, paced.backlog(0)) : 0;
  }

  /**
   * The far broker from which the bridge needs credit for this message. Null if it needs none: that
   * broker tells of no backlog, or no other consumer could take the message anyway.
   */
  static @Nullable String creditorOf(
      GatedConsumer gated, Subscription bridge, MessageReference node, Queue queue) {
    String far = gated.farBroker;
    return far != null
            && RUNTIME.remoteWorkers().areKnownAt(far)
            && !Bridges.checksDuplicates(bridge)
            && queue.getConsumers().stream().anyMatch(other -> couldTake(other, far, node))
        ? far
        : null;
  }

  private static boolean couldTake(Subscription other, String instead, MessageReference node) {
    if (!Bridges.owns(other)) {
      return !other.isBrowser();
    }
    GatedConsumer gated = GatedConsumer.find((AbstractSubscription) other);
    String far = gated == null ? null : gated.farBroker;
    BrokerId[] visited = node.getMessage().getBrokerPath();
    return far != null
        && !far.equals(instead)
        && (visited == null || !Arrays.asList(visited).contains(new BrokerId(far)));
  }
}
