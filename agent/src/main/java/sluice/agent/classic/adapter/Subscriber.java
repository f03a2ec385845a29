package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.SideTable;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.Enforcer;
import sluice.enforcement.Flow;
import sluice.enforcement.Source;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.text.Printable;

/** What Sluice keeps for one consumer: who it is, and a lane for each destination that feeds it. */
final class Subscriber {
  static final Enforcer ENFORCER = Sluice.get().enforcer;

  private static final int MIN_SWEEP_SIZE = 256;
  private static final SideTable<AbstractSubscription, Subscriber> ALL =
      new SideTable<>(Subscriber::close);

  /** Whether a message was held back since the consumer last pulled. */
  volatile boolean refusedSincePull;

  private final WeakReference<AbstractSubscription> subscription;
  private final ConsumerInfo info;
  private final Client client;
  private final WireSize wire;
  private final Source ownCursor;
  private final Map<ActiveMQDestination, Lane> lanes = new ConcurrentHashMap<>(2);
  private volatile @Nullable Lane lastLane;
  private volatile int sweepSize = MIN_SWEEP_SIZE;
  private volatile @Nullable Flow lastRefused;
  private volatile long lastHeldMillis;

  private Subscriber(AbstractSubscription subscription) {
    this.subscription = new WeakReference<>(subscription);
    info = subscription.getConsumerInfo();
    client = Clients.of(subscription.getContext(), info.getConsumerId().getParentId());
    wire = WireSize.of(subscription.getContext());
    ownCursor = Internals.source(this::dispatchOwnCursor);
  }

  /**
   * The state of a consumer that a gate has seen. A durable subscription's next consumer is a new
   * one.
   */
  static @Nullable Subscriber find(AbstractSubscription subscription) {
    Subscriber known = ALL.get(subscription);
    return known != null && known.info == subscription.getConsumerInfo() ? known : null;
  }

  /**
   * The state to ask before a dispatch; null if nothing is, or has been, held for this consumer.
   */
  static @Nullable Subscriber toAsk(AbstractSubscription subscription) {
    Subscriber known = find(subscription);
    if (known != null || !ENFORCER.paces()) {
      return known;
    }
    Subscriber earlier = ALL.get(subscription);
    if (earlier != null && earlier.info != subscription.getConsumerInfo()) {
      earlier.close();
      return ALL.put(subscription, earlier, new Subscriber(subscription));
    }
    return ALL.put(subscription, null, new Subscriber(subscription));
  }

  /** Whether the message may go now. The caller holds the lock of the place that it waits in. */
  boolean admits(AbstractSubscription consumer, MessageReference node) {
    Lane lane = lane(consumer, (Destination) node.getRegionDestination());
    Flow flow = lane.flowFor(consumer, node);
    boolean admitted = lane.ask(flow, consumer, node, canWait(consumer));
    if (!admitted) {
      noteRefusal(consumer, flow);
    } else if (lastRefused == flow) {
      lastHeldMillis = System.currentTimeMillis();
      lastRefused = null;
    }
    return admitted;
  }

  /** Called before the destination can offer it anything. */
  void prepare(AbstractSubscription consumer, Destination destination) {
    if (lanes.isEmpty()) {
      lastLane = lane(consumer, destination);
    }
  }

  boolean wasRefusedInThisPassOf(Queue queue) {
    Lane lane = lastHeldMillis != 0 ? lanes.get(queue.getActiveMQDestination()) : null;
    return lane != null && lane.wasRefusedInThisPass();
  }

  /** When Sluice last kept a message from it; 0 for never. */
  long lastHeldMillis(long nowMillis) {
    Flow flow = lastRefused;
    return flow != null && flow.isWaiting() ? nowMillis : lastHeldMillis;
  }

  private void noteRefusal(AbstractSubscription consumer, Flow flow) {
    boolean first = lastHeldMillis == 0;
    refusedSincePull = true;
    lastRefused = flow;
    lastHeldMillis = System.currentTimeMillis();
    consumer.setSlowConsumer(
        false); // It has room, and a topic clears the mark only on an empty cursor.
    int limit = pendingLimit(consumer);
    if (first && limit > 0) {
      Log.once(
          "pending limit " + limit,
          "the broker's pendingMessageLimitStrategy discards all but the newest "
              + limit
              + " messages waiting for a subscriber, and pacing reaches that sooner (first seen on "
              + Printable.quoted(info.getDestination().getPhysicalName())
              + ")");
    }
  }

  /**
   * Holding would lose a topic message that has no cursor to go to, or cut a pulling browser short.
   */
  private boolean canWait(AbstractSubscription consumer) {
    if (pendingLimit(consumer) == 0) {
      Log.once(
          "pending limit 0",
          "a subscriber whose pendingMessageLimitStrategy is 0 is never held, since the broker"
              + " would discard the message");
      return false;
    }
    return !(info.isBrowser() && info.getPrefetchSize() == 0);
  }

  private static int pendingLimit(AbstractSubscription consumer) {
    return consumer instanceof TopicSubscription
        ? ((TopicSubscription) consumer).getMaximumPendingMessages()
        : -1;
  }

  private Lane lane(AbstractSubscription consumer, Destination destination) {
    Lane lane = lastLane;
    if (lane == null || !lane.isFedBy(destination)) {
      lane = lanes.get(destination.getActiveMQDestination());
    }
    if (lane == null || !lane.isFedBy(destination)) {
      sweepIfLarge();
      PacedQueue queue =
          consumer instanceof QueueSubscription && !consumer.isBrowser()
              ? PacedQueue.of((Queue) destination)
              : null;
      Source source = queue != null ? queue.source : ownCursor;
      Operation operation = info.isBrowser() ? Operation.QUERY : Operation.SUBSCRIBE;
      lane =
          new Lane(
              destination,
              queue,
              wire,
              () -> ENFORCER.flow(client, operation, source, this::keepsUnusedTurn));
      lanes.put(destination.getActiveMQDestination(), lane);
    }
    if (lastLane != lane) {
      lastLane = lane;
    }
    return lane;
  }

  /** A wildcard consumer can meet any number of destinations. */
  private void sweepIfLarge() {
    if (lanes.size() >= sweepSize) {
      lanes.values().removeIf(Lane::retireIfIdle);
      sweepSize = Math.max(MIN_SWEEP_SIZE, lanes.size() * 2);
    }
  }

  /**
   * A pulling consumer may be between two pulls when its turn comes. A durable subscription rotates
   * among its cursors, so a wake may offer another lane's message first.
   */
  private boolean keepsUnusedTurn() {
    AbstractSubscription consumer = live();
    return consumer instanceof DurableTopicSubscription
        || (consumer != null && consumer.getPrefetchSize() == 0 && consumer.isFull());
  }

  private boolean dispatchOwnCursor() throws Exception {
    AbstractSubscription consumer = live();
    if (consumer instanceof PrefetchSubscription) {
      ((PrefetchSubscription) consumer).dispatchPending();
    } else if (consumer != null) {
      Internals.dispatchMatched((TopicSubscription) consumer);
    }
    return false;
  }

  private @Nullable AbstractSubscription live() {
    AbstractSubscription consumer = subscription.get();
    boolean gone =
        consumer == null
            || consumer.getDestinations().isEmpty()
            || (consumer instanceof DurableTopicSubscription
                && !((DurableTopicSubscription) consumer).isActive());
    return gone ? null : consumer;
  }

  private void close() {
    lanes.values().forEach(Lane::close);
  }
}
