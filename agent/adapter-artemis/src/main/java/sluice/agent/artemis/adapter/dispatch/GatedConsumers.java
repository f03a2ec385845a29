package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.QueueInspector;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.body.SharedBodyHooks;
import sluice.agent.artemis.adapter.order.OrderHooks;
import sluice.agent.reflect.SideTable;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** Finds or creates the gate of each Artemis consumer or bridge. */
final class GatedConsumers {

  private static final SideTable<Consumer, GatedConsumer> ALL =
      new SideTable<>(GatedConsumer::close);

  private static final SideTable<Object, GatedConsumer> BY_METRICS = new SideTable<>();

  private GatedConsumers() {}

  static @Nullable GatedConsumer findByMetrics(Object metrics) {
    return BY_METRICS.get(metrics);
  }

  static @Nullable GatedConsumer find(Consumer consumer) {
    return ALL.get(consumer);
  }

  /**
   * The gate to ask before a dispatch; null if nothing is, or has been, measured for this consumer,
   * and for a mirror.
   */
  static @Nullable GatedConsumer toAsk(ServerConsumerImpl consumer) {
    GatedConsumer known = find(consumer);
    if (known != null || !RUNTIME.features().measures()) {
      return known;
    }
    AGENT.brokerSeen(BrokerInternals.serverOf(consumer), BrokerInternals.class);
    QueueInspector.offer(BrokerInternals.serverOf(consumer));
    SharedBodyHooks.brokerSeen(BrokerInternals.serverOf(consumer));
    Queue queue = consumer.getQueue();
    if (queue.isMirrorController()) {
      if (RUNTIME.features().gatesConsumers()) {
        LOG.leftAlone(
            "mirror",
            "a mirror's replication is not paced, since what it has not copied is lost with the broker");
      }
      return null;
    }

    Operation operation = consumer.isBrowseOnly() ? Operation.QUERY : Operation.SUBSCRIBE;
    AddressResolver addresses = new AddressResolver(queue, BrokerInternals.serverOf(consumer));
    Client client = ClientIdentities.of(BrokerInternals.sessionOf(consumer));
    GatedConsumer gated =
        ALL.put(
            consumer,
            null,
            new GatedConsumer(
                consumer,
                queue,
                client,
                operation,
                addresses,
                WireSize.of(consumer.getConnectionProtocolName()),
                MessageAges.of(BrokerInternals.serverOf(consumer).getStorageManager())));
    Object metrics = BrokerInternals.metricsOf(consumer);
    if (metrics != null) {
      BY_METRICS.put(metrics, null, gated);
    }
    if (!consumer.isBrowseOnly()) {
      OrderHooks.serve(queue, client);
    }
    return gated;
  }

  static @Nullable GatedConsumer toAsk(BridgeImpl bridge) {
    GatedConsumer known = find(bridge);
    if (known != null || !RUNTIME.features().measures()) {
      return known;
    }
    Queue queue = bridge.getQueue();
    OrderHooks.bridged(queue);
    SharedBodyHooks.brokerSeen(BrokerInternals.serverOf(bridge));
    return ALL.put(
        bridge,
        null,
        new GatedConsumer(
            bridge,
            queue,
            ClientIdentities.of(bridge),
            Operation.SUBSCRIBE,
            new AddressResolver(queue, BrokerInternals.serverOf(bridge)),
            WireSize.CORE,
            MessageAges.of(BrokerInternals.serverOf(bridge).getStorageManager())));
  }
}
