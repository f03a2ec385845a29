package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;

import java.lang.ref.WeakReference;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongSupplier;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DestinationStatistics;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.ConnectionId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.order.QueueScheduler;

/** Sluice's dispatch state for one queue, shared by the gates of all its consumers. */
final class PacedQueue {
  private static final long RETRY_MILLIS = 25;
  private static final SideTable<Queue, PacedQueue> ALL = new SideTable<>();

  final DispatchTrigger trigger = BrokerInternals.dispatchTrigger(this::dispatch);
  final Runnable wake = trigger::wake;
  final BridgeShare share = new BridgeShare(trigger);
  final OrderCheckFaults orderCheckFaults = new OrderCheckFaults();
  final LongSupplier undelivered = () -> backlog(0);

  /** The consumers refused in the queue's present dispatch pass, under its dispatch lock. */
  private final Set<GatedConsumer> refused = new HashSet<>();

  /** The groups of which a bridge passed over a message in that pass. */
  private final Set<String> skippedGroups = new HashSet<>();

  /** The connections of the bridges that were held in that pass. */
  private final Set<ConnectionId> heldBridges = new HashSet<>();

  private final WeakReference<Queue> queue;
  private volatile boolean admittedSome;

  private final AtomicBoolean retryIsDue = new AtomicBoolean();

  /**
   * Whether the broker's own pause may have made the present pass skip messages. It pauses a queue
   * for each message that an operator moves there, and wakes it afterwards.
   */
  volatile boolean wasPaused;

  private PacedQueue(Queue queue) {
    this.queue = new WeakReference<>(queue);
  }

  static @Nullable PacedQueue find(Queue queue) {
    return ALL.get(queue);
  }

  static PacedQueue of(Queue queue) {
    PacedQueue known = ALL.get(queue);
    return known != null ? known : ALL.put(queue, null, new PacedQueue(queue));
  }

  /** Null unless the queue is scheduled. */
  @Nullable QueueScheduler<?> scheduler() {
    Queue live = queue.get();
    return live == null ? null : SortedDispatch.schedulerOf(live);
  }

  boolean isFor(Object destination) {
    return queue.get() == destination;
  }

  void startPass() {
    refused.clear();
    skippedGroups.clear();
    heldBridges.clear();
  }

  /**
   * Keeps all of the bridge's subscriptions from taking a persistent message in the rest of this
   * pass.
   */
  void holdOnBridge(AbstractSubscription bridge) {
    heldBridges.add(bridge.getContext().getConnectionId());
  }

  boolean isHeldOnBridge(AbstractSubscription bridge) {
    return heldBridges.contains(bridge.getContext().getConnectionId());
  }

  /** Has the queue dispatch again in a moment. Calls until then add nothing. */
  void dispatchSoon() {
    if (retryIsDue.compareAndSet(false, true)) {
      AGENT.after(
          RETRY_MILLIS,
          () -> {
            retryIsDue.set(false);
            trigger.wake();
          });
    }
  }

  /** Keeps every bridge from taking a later message of the same group in this pass. */
  void skipGroupOf(MessageReference node) {
    if (node.getGroupID() != null) {
      skippedGroups.add(node.getGroupID());
    }
  }

  boolean skipsGroupOf(MessageReference node) {
    return skippedGroups.contains(node.getGroupID());
  }

  boolean hasRefused(AbstractSubscription consumer) {
    return !refused.isEmpty() && refused.contains(GatedConsumer.find(consumer));
  }

  void note(GatedConsumer gated, boolean admitted) {
    if (!admitted) {
      refused.add(gated);
    } else if (!admittedSome) {
      admittedSome = true;
    }
  }

  /** The messages not yet dispatched, or the given number if the broker keeps no statistics. */
  long backlog(long unknown) {
    Queue live = queue.get();
    DestinationStatistics counts =
        live == null || live.isDisposed() ? null : live.getDestinationStatistics();
    return counts == null || !counts.isEnabled()
        ? unknown
        : counts.getMessages().getCount() - counts.getInflight().getCount();
  }

  /**
   * Runs the queue's own dispatch on this thread, as a pull does, so that unused reservations are
   * known at once.
   *
   * <p>One run sends at most a page, and the broker's wake-ups for the held messages are long
   * spent. So it returns true, to be run again, until nothing more goes.
   */
  private boolean dispatch() {
    Queue live = queue.get();
    if (live == null || live.isDisposed()) {
      return false;
    }
    admittedSome = false;
    return live.iterate() || admittedSome;
  }
}
