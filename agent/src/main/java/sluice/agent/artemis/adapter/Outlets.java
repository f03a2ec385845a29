package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.SideTable;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.Enforcer;
import sluice.policy.match.Operation;

/** Finds or makes the outlet of a consumer or bridge. */
final class Outlets {
  static final Enforcer ENFORCER = Sluice.get().enforcer;

  private static final SideTable<Consumer, Outlet> ALL = new SideTable<>(Outlet::close);

  private Outlets() {}

  static @Nullable Outlet find(Consumer consumer) {
    return ALL.get(consumer);
  }

  /**
   * The outlet to ask before a dispatch; null if nothing is, or has been, held for this consumer.
   */
  static @Nullable Outlet toAsk(ServerConsumerImpl consumer) {
    Outlet known = find(consumer);
    if (known != null || !ENFORCER.paces()) {
      return known;
    }
    Queue queue = consumer.getQueue();
    Operation operation = consumer.isBrowseOnly() ? Operation.QUERY : Operation.SUBSCRIBE;
    Addresses addresses = new Addresses(queue, Internals.serverOf(consumer));
    return ALL.put(
        consumer,
        null,
        new Outlet(
            consumer,
            queue,
            Clients.of(Internals.sessionOf(consumer)),
            operation,
            addresses,
            WireSize.of(consumer.getConnectionProtocolName())));
  }

  static @Nullable Outlet toAsk(BridgeImpl bridge) {
    Outlet known = find(bridge);
    if (known != null || !ENFORCER.paces()) {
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
            WireSize.CORE));
  }
}
