package sluice.agent.classic.adapter.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.SideTable;

/**
 * A queue or topic subscription that feeds a network bridge, as far as keeping a producer's order
 * needs it. {@link BridgeOrder} calls it under the lock of another destination, so it takes none of
 * the broker's locks.
 */
final class BridgedSource {
  /**
   * How long a request to send lasts. A waiting message renews its request more often than this.
   */
  private static final long REQUEST_NANOS = SECONDS.toNanos(1);

  private static final SideTable<Object, BridgedSource> ALL = new SideTable<>();

  private final WeakReference<Object> owner;
  private final List<WeakReference<AbstractSubscription>> bridges = new CopyOnWriteArrayList<>();
  private volatile long awaitedUpToMillis;
  private volatile long requestedNanos = System.nanoTime() - 2 * REQUEST_NANOS;
  private volatile long progressNanos = System.nanoTime();

  private BridgedSource(Object owner) {
    this.owner = new WeakReference<>(owner);
  }

  static Object ownerOf(Subscription consumer, MessageReference node) {
    return consumer instanceof QueueSubscription ? node.getRegionDestination() : consumer;
  }

  static @Nullable BridgedSource find(Object owner) {
    return ALL.get(owner);
  }

  static BridgedSource of(AbstractSubscription bridge, MessageReference node) {
    return of(bridge, ownerOf(bridge, node));
  }

  static BridgedSource of(AbstractSubscription bridge, Object owner) {
    BridgedSource known = ALL.get(owner);
    BridgedSource source = known != null ? known : ALL.put(owner, null, new BridgedSource(owner));
    for (WeakReference<AbstractSubscription> each : source.bridges) {
      if (each.get() == bridge) {
        return source;
      }
    }
    source.bridges.removeIf(each -> each.get() == null);
    source.bridges.add(0, new WeakReference<>(bridge));
    return source;
  }

  /** Its open subscription on that bridge's connection, if it has one. */
  @Nullable AbstractSubscription consumerOn(ConnectionContext bridge) {
    for (WeakReference<AbstractSubscription> each : bridges) {
      AbstractSubscription consumer = each.get();
      if (consumer != null && consumer.getContext() == bridge && isOpen(consumer)) {
        return consumer;
      }
    }
    return null;
  }

  int openConsumers() {
    int open = 0;
    for (WeakReference<AbstractSubscription> each : bridges) {
      AbstractSubscription consumer = each.get();
      open += consumer != null && isOpen(consumer) ? 1 : 0;
    }
    return open;
  }

  private static boolean isOpen(AbstractSubscription consumer) {
    return !consumer.getDestinations().isEmpty() && BrokerInternals.isOnline(consumer);
  }

  /** Asks this queue or subscription to send at once all that arrived no later than the message. */
  void request(Message later, AbstractSubscription consumer) {
    long now = System.nanoTime();
    boolean lapsed = now - requestedNanos > REQUEST_NANOS;
    awaitedUpToMillis = Math.max(lapsed ? 0 : awaitedUpToMillis, later.getBrokerInTime());
    requestedNanos = now;
    Object live = owner.get();
    GatedConsumer gated = GatedConsumer.find(consumer);
    if (live instanceof Queue) {
      PacedQueue.of((Queue) live).trigger.wake();
    } else if (gated != null) {
      gated.wake();
    }
  }

  boolean isAwaited(Message message) {
    return message.getBrokerInTime() <= awaitedUpToMillis
        && System.nanoTime() - requestedNanos <= REQUEST_NANOS;
  }

  void dispatched(Message message) {
    if (isAwaited(message)) {
      progressNanos = System.nanoTime();
    }
  }

  /** When it last sent a message that another one waited for. */
  long progressNanos() {
    return progressNanos;
  }

  /** Whether no message waits here; false if that is not known. */
  boolean isEmpty() {
    Object live = owner.get();
    return live == null || (live instanceof Queue && PacedQueue.of((Queue) live).backlog(1) <= 0);
  }
}
