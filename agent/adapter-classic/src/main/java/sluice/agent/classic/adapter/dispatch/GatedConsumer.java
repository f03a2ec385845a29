package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.shape.ShapedMessage;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Operation;

/**
 * Sluice's state for one consumer: its identity, its gates, its in-flight window and when it was
 * last held.
 */
final class GatedConsumer {

  private static final int MIN_EVICTION_SIZE = 256;
  private static final SideTable<AbstractSubscription, GatedConsumer> ALL =
      new SideTable<>(GatedConsumer::close);

  /** Whether a message was held back since the consumer last pulled. */
  volatile boolean refusedSincePull;

  /** Whether its latest pull is an AMQP drain, which is answered whatever else was sent. */
  volatile boolean drains;

  /**
   * Whether it asks for each message. An AMQP consumer has prefetch 0 too, but gives credit in
   * advance.
   */
  volatile boolean pulls;

  /** Set while its client or bridge is about to move, so that nothing is in flight then. */
  volatile boolean paused;

  /** Gets the hash of each message's id as it passes the gate, so that a fleet can time it. */
  volatile @Nullable LongConsumer timer;

  final ManagedConsumer managed;

  /** Its unsettled messages; null until the core asks for them. */
  volatile @Nullable Deliveries deliveries;

  /**
   * The shaped versions of the messages that have passed the gate, until the broker sends them.
   * Under this object's lock, which is innermost.
   */
  private @Nullable Map<Message, ShapedMessage> versions;

  /** Whether it forwards to another broker. */
  final boolean isBridge;

  /** The id of that broker; null unless it is a bridge. */
  final @Nullable String farBroker;

  /** Null unless it is a topic subscriber, which the broker may limit to a backlog. */
  private final @Nullable HeldBacklog heldBacklog;

  private final ConsumerInfo info;

  private final WireSize wire;
  final SubscriptionWaker waker;

  /**
   * A gate for each queue, and for each topic with stored messages of a durable subscription, since
   * their messages wait apart.
   */
  private final Map<ActiveMQDestination, SubscriptionGate> separateGates =
      new ConcurrentHashMap<>(2);

  private volatile @Nullable SubscriptionGate commonGate;
  private volatile int evictionSize = MIN_EVICTION_SIZE;
  private volatile @Nullable ConsumerGate lastRefused;
  private volatile long lastHeldMillis;
  private volatile boolean waitsForRoom;

  private GatedConsumer(AbstractSubscription subscription) {
    info = subscription.getConsumerInfo();
    managed =
        RUNTIME.newConsumer(
            ClientIdentities.of(subscription.getContext(), info.getConsumerId().getParentId()),
            info.isBrowser() ? Operation.QUERY : Operation.SUBSCRIBE);
    wire = WireSize.of(subscription.getContext());
    waker = new SubscriptionWaker(subscription);
    isBridge = Bridges.owns(subscription);
    farBroker = Bridges.farBrokerOf(subscription);
    heldBacklog = subscription instanceof TopicSubscription ? new HeldBacklog() : null;
    AGENT.brokerSeen(BrokerInternals.brokerOf(subscription), BrokerInternals.class);
  }

  /** The state of a consumer that Sluice has seen; null for any other. */
  static @Nullable GatedConsumer find(AbstractSubscription subscription) {
    GatedConsumer known = ALL.get(subscription);
    return known != null && known.isFor(subscription) ? known : null;
  }

  /**
   * The state to ask before a dispatch, created if need be. Null if Sluice measures nothing and has
   * not seen this consumer.
   */
  static @Nullable GatedConsumer toAsk(AbstractSubscription subscription) {
    GatedConsumer known = ALL.get(subscription);
    if (known != null && known.isFor(subscription)) {
      return known;
    }
    if (known != null) {
      known.close();
    }
    return RUNTIME.features().measures()
        ? ALL.put(subscription, known, new GatedConsumer(subscription))
        : null;
  }

  /** Creates the gate for a destination before that can offer the consumer anything. */
  void prepare(AbstractSubscription consumer, Destination destination) {
    // Each queue of a wildcard counts in deciding whether the consumer needs a window.
    if (commonGate == null
        && (separateGates.isEmpty()
            || (consumer instanceof QueueSubscription
                && separateGates.size() < MIN_EVICTION_SIZE))) {
      subscriptionGate(consumer, destination, false);
    }
  }

  /**
   * Whether the message may go now. The caller holds the lock of the queue or subscription that it
   * waits in.
   */
  boolean admits(AbstractSubscription consumer, MessageReference node) {
    SubscriptionGate subscriptionGate =
        subscriptionGate(consumer, (Destination) node.getRegionDestination(), node.isPersistent());
    if ((paused
            || (isBridge
                && subscriptionGate.queue == null
                && BridgeOrder.mustWait(consumer, node, waker.trigger)))
        && canWait(consumer)) {
      refusedSincePull = true;
      lastHeldMillis = System.currentTimeMillis();
      if (subscriptionGate.queue != null) {
        subscriptionGate.queue.note(this, false);
        subscriptionGate.queue.share.leaves(subscriptionGate.part);
      }
      noteBacklog(consumer, false, true);
      return false;
    }
    boolean urged = isBridge && (isNeverHeld(consumer) || BridgeOrder.isAwaited(consumer, node));
    boolean admitted = subscriptionGate.ask(consumer, node, canWait(consumer) && !urged);
    noteBacklog(consumer, admitted, !admitted && !subscriptionGate.gate.waitsForWindow());

    LongConsumer timing = timer;
    if (admitted && timing != null) {
      timing.accept(node.getMessageId().hashCode());
    }
    if (waitsForRoom != subscriptionGate.gate.waitsForWindow()) {
      waitsForRoom = !waitsForRoom;
    }
    if (subscriptionGate.queue != null) {
      subscriptionGate.queue.note(this, admitted);
      subscriptionGate.queue.share.asked(
          subscriptionGate.part, admitted, subscriptionGate.gate.waitsForWindow());
    }
    if (!admitted && !subscriptionGate.gate.waitsForWindow()) {
      noteRefusal(consumer, subscriptionGate.gate);
    } else if (lastRefused == subscriptionGate.gate) {
      lastHeldMillis = System.currentTimeMillis();
      lastRefused = null;
    }
    return admitted;
  }

  /**
   * Whether the bridge's far end checks for duplicates, so that no limit may hold it. The broker
   * alternates between a backlog's persistent and other messages, and that far end drops the others
   * once a later persistent one has passed them.
   */
  private boolean isNeverHeld(AbstractSubscription bridge) {
    boolean checks = Bridges.checksDuplicates(bridge);
    if (checks && RUNTIME.features().gatesConsumers()) {
      LOG.leftAlone(
          "checking duplex bridge",
          "a duplex bridge with checkDuplicateMessagesOnDuplex is counted but not paced, since its far"
              + " end could drop messages that had waited");
    }
    return checks;
  }

  /** See {@link HeldBacklog#excused}. */
  int excused(TopicSubscription consumer, int backlog) {
    return heldBacklog == null || !heldBacklog.isActive()
        ? 0
        : heldBacklog.excused(
            backlog, consumer.isFull(), consumer.getPrefetchSize(), System.nanoTime());
  }

  private void noteBacklog(AbstractSubscription consumer, boolean admitted, boolean held) {
    if (heldBacklog != null && held) {
      heldBacklog.held(consumer.getPendingQueueSize(), System.nanoTime());
    } else if (heldBacklog != null && heldBacklog.isActive()) {
      int left = consumer.getPendingQueueSize() - (admitted ? 1 : 0);
      heldBacklog.released(admitted, left, System.nanoTime());
    }
  }

  /** Its part of a queue's messages, if it has been offered any. */
  BridgeShare.@Nullable Part partOf(Queue queue) {
    SubscriptionGate subscriptionGate = separateGates.get(queue.getActiveMQDestination());
    return subscriptionGate == null ? null : subscriptionGate.part;
  }

  /** Makes the consumer's subscription try to dispatch again. */
  void wake() {
    waker.trigger.wake();
  }

  synchronized Deliveries openDeliveries() {
    Deliveries known = deliveries;
    if (known == null) {
      known = RUNTIME.newDeliveries();
      deliveries = known;
    }
    return known;
  }

  synchronized void keepVersion(Message original, ShapedMessage version) {
    if (versions == null) {
      versions = new WeakHashMap<>();
    }
    versions.put(original, version);
  }

  synchronized @Nullable ShapedMessage takeVersionOf(Message original) {
    return versions == null ? null : versions.remove(original);
  }

  /** Charges a message that goes although it was refused. */
  void charge(AbstractSubscription consumer, MessageReference node) {
    subscriptionGate(consumer, (Destination) node.getRegionDestination(), node.isPersistent())
        .ask(consumer, node, false);
  }

  /** Whether its latest refused message still waits, so that a wake is due. */
  boolean isHeld() {
    ConsumerGate gate = lastRefused;
    return paused || (gate != null && gate.isWaiting());
  }

  /**
   * Whether its latest message was refused for a full window, so that an acknowledgement or a wake
   * is due.
   */
  boolean waitsForRoom() {
    return waitsForRoom;
  }

  /** Notes that its subscription's scheduler keeps back all that waits, though it has room. */
  void heldByScheduler(AbstractSubscription consumer) {
    refusedSincePull = true;
    lastHeldMillis = System.currentTimeMillis();
    consumer.setSlowConsumer(false);
    noteBacklog(consumer, false, true);
  }

  /** Whether the scheduler of its subscription, or of one of its queues, keeps messages back. */
  boolean waitsForScheduler() {
    return RUNTIME.features().sorts()
        && Stream.concat(
                Stream.of(waker.scheduler()),
                separateGates.values().stream()
                    .map(each -> each.queue == null ? null : each.queue.scheduler()))
            .anyMatch(scheduler -> scheduler != null && scheduler.holdsSome());
  }

  boolean wasEverHeld() {
    return lastHeldMillis != 0;
  }

  /** When Sluice last held a message back from it; 0 for never. */
  long lastHeldMillis(long nowMillis) {
    return isHeld() ? nowMillis : lastHeldMillis;
  }

  /**
   * Whether this state is for the subscription's present consumer. A durable subscription's next
   * consumer brings a new {@code ConsumerInfo}, whatever its id.
   */
  @SuppressWarnings("ReferenceEquality")
  private boolean isFor(AbstractSubscription subscription) {
    return info == subscription.getConsumerInfo();
  }

  private void noteRefusal(AbstractSubscription consumer, ConsumerGate gate) {
    refusedSincePull = true;
    lastRefused = gate;
    lastHeldMillis = System.currentTimeMillis();
    consumer.setSlowConsumer(
        false); // It has room, and a topic clears the mark only on an empty cursor.
    waker.offerOtherTopics(consumer);
  }

  /**
   * Whether the consumer's messages may be held. Holding would lose a topic message that has no
   * cursor to go to, or cut a pulling browser short.
   */
  private boolean canWait(AbstractSubscription consumer) {
    if (pendingLimit(consumer) == 0) {
      LOG.leftAlone(
          "pending limit 0",
          "a subscriber whose pendingMessageLimitStrategy is 0 is never held, since the broker"
              + " would discard the message");
      return false;
    }
    return !(info.isBrowser() && info.getPrefetchSize() == 0);
  }

  static int pendingLimit(AbstractSubscription consumer) {
    return consumer instanceof TopicSubscription
        ? ((TopicSubscription) consumer).getMaximumPendingMessages()
        : -1;
  }

  private SubscriptionGate subscriptionGate(
      AbstractSubscription consumer, Destination destination, boolean persistent) {
    ActiveMQDestination name = destination.getActiveMQDestination();
    boolean fromQueue = consumer instanceof QueueSubscription && !consumer.isBrowser();
    if (!fromQueue && !(persistent && consumer instanceof DurableTopicSubscription)) {
      SubscriptionGate common = commonGate;
      if (common == null) {
        common = newGate(name, null);
        commonGate = common;
      }
      return common;
    }
    SubscriptionGate subscriptionGate = separateGates.get(name);
    // A queue that was deleted and made again is another queue of the same name.
    if (subscriptionGate == null
        || (subscriptionGate.queue != null && !subscriptionGate.queue.isFor(destination))) {
      evictIfLarge();
      subscriptionGate = newGate(name, fromQueue ? PacedQueue.of((Queue) destination) : null);
      separateGates.put(name, subscriptionGate);
    }
    return subscriptionGate;
  }

  private SubscriptionGate newGate(ActiveMQDestination name, @Nullable PacedQueue queue) {
    return new SubscriptionGate(
        managed.newGate(
            queue != null ? queue.trigger : waker.trigger,
            waker::keepsUnusedReservation,
            queue != null ? queue.undelivered : waker.undelivered),
        queue,
        wire,
        name,
        this);
  }

  /**
   * Removes idle gates once there are many, since a wildcard consumer can meet any number of
   * destinations.
   */
  private void evictIfLarge() {
    if (separateGates.size() >= evictionSize) {
      separateGates.values().removeIf(SubscriptionGate::retireIfIdle);
      evictionSize = Math.max(MIN_EVICTION_SIZE, separateGates.size() * 2);
    }
  }

  /** Ends a pause. */
  void resume() {
    paused = false;
    waker.trigger.wake();
    separateGates.values().stream()
        .map(subscriptionGate -> subscriptionGate.queue)
        .filter(Objects::nonNull)
        .forEach(queue -> queue.trigger.wake());
  }

  /**
   * Closes its gates, which stop waiting and give back any reservation that they kept. Its
   * unsettled messages have failed.
   */
  void close() {
    SubscriptionGate common = commonGate;
    if (common != null) {
      common.gate.close();
    }
    separateGates.values().forEach(subscriptionGate -> subscriptionGate.gate.close());
    Deliveries unsettled = deliveries;
    if (unsettled != null) {
      unsettled.takeAll().settle(Settlement.FAILED);
    }
  }
}
