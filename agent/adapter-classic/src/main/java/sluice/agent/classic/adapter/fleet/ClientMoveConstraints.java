package sluice.agent.classic.adapter.fleet;

import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.network.ConditionalNetworkBridgeFilterFactory;
import org.apache.activemq.network.NetworkConnector;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.dispatch.RemainingHops;
import sluice.agent.reflect.OptionalMembers;
import sluice.spi.host.Printable;

/**
 * Checks whether a broker's destinations allow a client to move to another broker without stranding
 * messages.
 */
final class ClientMoveConstraints {
  /** A message that is back before its first crossing is confirmed is dropped as a duplicate. */
  private static final int LEAST_REPLAY_DELAY_MILLIS = 500;

  private static final long WAKE_FOR_NANOS = 2 * RemainingHops.CHECK_FOR_NANOS;

  private final Supplier<RegionBroker> broker;
  private final LongSupplier clock;
  private final Map<ActiveMQDestination, Long> departedAtNanos = new ConcurrentHashMap<>();

  ClientMoveConstraints(Supplier<RegionBroker> broker, LongSupplier clock) {
    this.broker = broker;
    this.clock = clock;
  }

  /**
   * Why messages that came to the queue over a bridge could not follow the leaving consumer over
   * one; null if they could.
   */
  @Nullable String strands(ActiveMQDestination queue, ConnectionId leaving) {
    for (NetworkConnector bridge : broker.get().getBrokerService().getNetworkConnectors()) {
      if (keepsFirstRoute(bridge)) {
        return "bridge "
            + Printable.quoted(bridge.getName())
            + " has suppressDuplicateQueueSubscriptions without decreaseNetworkConsumerPriority,"
            + " so messages could be stranded";
      }
    }
    PolicyMap policies = broker.get().getBrokerService().getDestinationPolicy();
    PolicyEntry entry = policies == null ? null : policies.getEntryFor(queue);
    Object filters = entry == null ? null : entry.getNetworkBridgeFilterFactory();
    ConditionalNetworkBridgeFilterFactory replay =
        filters instanceof ConditionalNetworkBridgeFilterFactory
            ? (ConditionalNetworkBridgeFilterFactory) filters
            : null;
    String lacks =
        replay == null || !replay.isReplayWhenNoConsumers()
            ? "replayWhenNoConsumers"
            : replay.getReplayDelay() < LEAST_REPLAY_DELAY_MILLIS
                ? "a replayDelay of " + LEAST_REPLAY_DELAY_MILLIS + " ms or more"
                : !replay.isSelectorAware() && othersSelect(queue, leaving)
                    ? "selectorAware"
                    : null;
    return lacks == null
        ? null
        : "queue "
            + Printable.quoted(queue.getPhysicalName())
            + " lacks "
            + lacks
            + ", so messages could be stranded";
  }

  /**
   * Whether flow control has put off a send that may be that client's. A topic does not say whose
   * it holds.
   */
  boolean holdSendOf(ConnectionId client) {
    for (Destination wrapped : broker.get().getDestinationMap().values()) {
      Destination destination = FleetAdapter.unwrap(wrapped);
      Object held =
          destination == null ? null : OptionalMembers.read(destination, "messagesWaitingForSpace");
      if (held instanceof Collection
          ? hasAny((Collection<?>) held)
          : held instanceof Map && hasOneOf((Map<?, ?>) held, client)) {
        return true;
      }
    }
    return false;
  }

  void noteDeparture(ActiveMQDestination queue) {
    departedAtNanos.put(queue, clock.getAsLong());
    for (Destination wrapped : broker.get().getDestinations(queue)) {
      Destination destination = FleetAdapter.unwrap(wrapped);
      if (destination instanceof Queue) {
        RemainingHops.checkFor((Queue) destination);
      }
    }
  }

  /**
   * Wakes the queues that a client has lately left. A queue does not dispatch again by itself when
   * the replayDelay is over.
   */
  void wakeQueuesAfterDepartures() {
    departedAtNanos
        .keySet()
        .forEach(queue -> broker.get().getDestinations(queue).forEach(Destination::wakeup));
    departedAtNanos.values().removeIf(then -> clock.getAsLong() - then > WAKE_FOR_NANOS);
  }

  /**
   * Whether the bridge ignores a shorter route to a consumer that it has already heard of over a
   * detour. The detour may have too many hops for a message that has crossed a bridge before.
   */
  private static boolean keepsFirstRoute(NetworkConnector bridge) {
    return bridge.isSuppressDuplicateQueueSubscriptions()
        && !bridge.isDecreaseNetworkConsumerPriority()
        && bridge.getConsumerTTL() != 1;
  }

  private boolean othersSelect(ActiveMQDestination queue, ConnectionId leaving) {
    return broker.get().getDestinations(queue).stream()
        .flatMap(destination -> destination.getConsumers().stream())
        .map(consumer -> consumer.getConsumerInfo())
        .anyMatch(
            info ->
                info.getSelector() != null
                    && !info.isNetworkSubscription()
                    && !info.getConsumerId().getConnectionId().equals(leaving.getValue()));
  }

  /**
   * Whether a send is put off. A send leaves the list before it is stored, both under this lock.
   */
  private static boolean hasAny(Collection<?> held) {
    synchronized (held) {
      return !held.isEmpty();
    }
  }

  private static boolean hasOneOf(Map<?, ?> held, ConnectionId client) {
    synchronized (held) {
      return held.keySet().stream()
          .anyMatch(
              id -> ((MessageId) id).getProducerId().getConnectionId().equals(client.getValue()));
    }
  }
}
