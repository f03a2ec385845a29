package sluice.agent.artemis.adapter.dispatch;

import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Addresses;
import sluice.agent.artemis.adapter.Ages;
import sluice.agent.artemis.adapter.Clients;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.order.OrderHooks;
import sluice.agent.runtime.Hosts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.SideTable;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;

/** Finds or makes the outlet of a consumer or bridge. */
final class Outlets {

  private static final SideTable<Consumer, Outlet> ALL = new SideTable<>(Outlet::close);

  private static final SideTable<Object, Outlet> BY_METRICS = new SideTable<>();

  private Outlets() {}

  static @Nullable Outlet findByMetrics(Object metrics) {
    return BY_METRICS.get(metrics);
  }

  static @Nullable Outlet find(Consumer consumer) {
    return ALL.get(consumer);
  }

  /**
   * The outlet to ask before a dispatch; null if nothing is, or has been, measured for this
   * consumer, and for a mirror.
   */
  static @Nullable Outlet toAsk(ServerConsumerImpl consumer) {
    Outlet known = find(consumer);
    if (known != null || !Internals.ENFORCER.measures()) {
      return known;
    }
    Hosts.brokerSeen(Internals.serverOf(consumer), Internals.class);
    Queue queue = consumer.getQueue();
    if (queue.isMirrorController()) {
      if (Internals.ENFORCER.gatesConsumers()) {
        Log.leftAlone(
            "mirror",
            "a mirror's replication is not paced, since what it has not copied is lost with the broker");
      }
      return null;
    }

    Operation operation = consumer.isBrowseOnly() ? Operation.QUERY : Operation.SUBSCRIBE;
    Addresses addresses = new Addresses(queue, Internals.serverOf(consumer));
    Client client = Clients.of(Internals.sessionOf(consumer));
    Outlet outlet =
        ALL.put(
            consumer,
            null,
            new Outlet(
                consumer,
                queue,
                client,
                operation,
                addresses,
                WireSize.of(consumer.getConnectionProtocolName()),
                Ages.of(Internals.serverOf(consumer).getStorageManager())));
    BY_METRICS.put(Internals.metricsOf(consumer), null, outlet);
    if (!consumer.isBrowseOnly()) {
      OrderHooks.serve(queue, client);
    }
    return outlet;
  }

  static @Nullable Outlet toAsk(BridgeImpl bridge) {
    Outlet known = find(bridge);
    if (known != null || !Internals.ENFORCER.measures()) {
      return known;
    }
    Queue queue = bridge.getQueue();
    return ALL.put(
        bridge,
        null,
        new Outlet(
            bridge,
            queue,
            Clients.of(bridge),
            Operation.SUBSCRIBE,
            new Addresses(queue, Internals.serverOf(bridge)),
            WireSize.CORE,
            Ages.of(Internals.serverOf(bridge).getStorageManager())));
  }
}
