package sluice.agent.classic.adapter.dispatch;

import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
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
import sluice.agent.classic.adapter.Clients;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.classic.adapter.shape.Shaped;
import sluice.agent.runtime.Hosts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.SideTable;
import sluice.enforcement.Flow;
import sluice.enforcement.window.Window;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;

/** What Sluice keeps for one consumer: who it is, its lanes, and when it was last held. */
final class Subscriber {

  private static final int MIN_SWEEP_SIZE = 256;
  private static final SideTable<AbstractSubscription, Subscriber> ALL =
      new SideTable<>(Subscriber::close);

  /** Whether a message was held back since the consumer last pulled. */
  volatile boolean refusedSincePull;

  /** Whether its latest pull is an AMQP drain, which is answered whatever else was sent. */
  volatile boolean drains;

  /** Whether it asks for each message. */
  volatile boolean pulls;

  /** Set while its client or bridge is about to move, so that nothing is in flight then. */
  volatile boolean paused;

  /** Hears the hash of each message's id as it passes the gate, for a fleet. */
  volatile @Nullable LongConsumer timer;

  final Window window = new Window();

  /**
   * The versions of the messages that have passed the gate, until the broker sends them. Under this
   * object's lock, which is innermost.
   */
  private @Nullable Map<Message, Shaped> versions;

  /** Whether it forwards to another broker. */
  final boolean isBridge;

  /** Null unless it is a topic subscriber, which the broker may limit to a backlog. */
  private final @Nullable HeldBacklog heldBacklog;

  private final ConsumerInfo info;
  private final Client client;
  private final WireSize wire;
  private final OwnCursor ownCursor;

  /** Each queue is a line of its own, and so are a durable subscription's stored topics. */
  private final Map<ActiveMQDestination, Lane> separateLanes = new ConcurrentHashMap<>(2);

  private volatile @Nullable Lane commonLane;
  private volatile int sweepSize = MIN_SWEEP_SIZE;
  private volatile @Nullable Flow lastRefused;
  private volatile long lastHeldMillis;
  private volatile boolean waitsForRoom;

  private Subscriber(AbstractSubscription subscription) {
    info = subscription.getConsumerInfo();
    client = Clients.of(subscription.getContext(), info.getConsumerId().getParentId());
    wire = WireSize.of(subscription.getContext());
    ownCursor = new OwnCursor(subscription);
    isBridge = Bridges.owns(subscription);
    heldBacklog = subscription instanceof TopicSubscription ? new HeldBacklog() : null;
    Hosts.brokerSeen(Internals.brokerOf(subscription), Internals.class);
  }

  /** The state of a consumer that Sluice has seen. */
  static @Nullable Subscriber find(AbstractSubscription subscription) {
    Subscriber known = ALL.get(subscription);
    return known != null && known.isFor(subscription) ? known : null;
  }

  /**
   * The state to ask before a dispatch; null if nothing is, or has been, measured for this
   * consumer.
   */
  static @Nullable Subscriber toAsk(AbstractSubscription subscription) {
    Subscriber known = ALL.get(subscription);
    if (known != null && known.isFor(subscription)) {
      return known;
    }
    if (known != null) {
      known.close();
    }
    return Internals.ENFORCER.measures()
        ? ALL.put(subscription, known, new Subscriber(subscription))
        : null;
  }

  /** Called before the destination can offer it anything. */
  void prepare(AbstractSubscription consumer, Destination destination) {
    // Each queue of a wildcard has a say in whether the consumer needs a window.
    if (commonLane == null
        && (separateLanes.isEmpty()
            || (consumer instanceof QueueSubscription && separateLanes.size() < MIN_SWEEP_SIZE))) {
      lane(consumer, destination, false);
    }
  }

  /** Whether the message may go now. The caller holds the lock of the line that it waits in. */
  boolean admits(AbstractSubscription consumer, MessageReference node) {
    Lane lane = lane(consumer, (Destination) node.getRegionDestination(), node.isPersistent());
    if ((paused
            || (isBridge
                && lane.queue == null
                && BridgeOrder.mustWait(consumer, node, ownCursor.source)))
        && canWait(consumer)) {
      refusedSincePull = true;
      lastHeldMillis = System.currentTimeMillis();
      if (lane.queue != null) {
        lane.queue.note(this, false);
        lane.queue.share.leaves(lane.part);
      }
      noteBacklog(consumer, false, true);
      return false;
    }
    boolean urged = isBridge && (isNeverHeld(consumer) || BridgeOrder.isAwaited(consumer, node));
    boolean admitted = lane.ask(consumer, node, canWait(consumer) && !urged);
    noteBacklog(consumer, admitted, !admitted && !lane.flow.waitsForRoom());
    if (admitted && isBridge && lane.queue == null) {
      BridgeOrder.dispatched(consumer, node, true);
    }
    LongConsumer timing = timer;
    if (admitted && timing != null) {
      timing.accept(node.getMessageId().hashCode());
    }
    if (waitsForRoom != lane.flow.waitsForRoom()) {
      waitsForRoom = !waitsForRoom;
    }
    if (lane.queue != null) {
      lane.queue.note(this, admitted);
      lane.queue.share.asked(lane.part, admitted, lane.flow.waitsForRoom());
    }
    if (!admitted && !lane.flow.waitsForRoom()) {
      noteRefusal(consumer, lane.flow);
    } else if (lastRefused == lane.flow) {
      lastHeldMillis = System.currentTimeMillis();
      lastRefused = null;
    }
    return admitted;
  }

  /**
   * The broker serves a backlog's persistent and other messages in turns, and the far end of such a
   * bridge drops the others once a later persistent one has passed them.
   */
  private boolean isNeverHeld(AbstractSubscription bridge) {
    boolean checks = Bridges.checksDuplicates(bridge);
    if (checks && Internals.ENFORCER.gatesConsumers()) {
      Log.leftAlone(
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
    Lane lane = separateLanes.get(queue.getActiveMQDestination());
    return lane == null ? null : lane.part;
  }

  /** Has its subscription try again. */
  void wake() {
    ownCursor.source.wake();
  }

  synchronized void keepVersion(Message original, Shaped version) {
    if (versions == null) {
      versions = new WeakHashMap<>();
    }
    versions.put(original, version);
  }

  synchronized @Nullable Shaped takeVersionOf(Message original) {
    return versions == null ? null : versions.remove(original);
  }

  /** Charges a message that goes although it was refused. */
  void charge(AbstractSubscription consumer, MessageReference node) {
    lane(consumer, (Destination) node.getRegionDestination(), node.isPersistent())
        .ask(consumer, node, false);
  }

  /** Whether its latest refused message still waits, so that a wake is due. */
  boolean isHeld() {
    Flow flow = lastRefused;
    return paused || (flow != null && flow.isWaiting());
  }

  /**
   * Whether its latest message was refused for a full window, so that an acknowledgement or a wake
   * is due.
   */
  boolean waitsForRoom() {
    return waitsForRoom;
  }

  boolean wasEverHeld() {
    return lastHeldMillis != 0;
  }

  /** When Sluice last kept a message from it; 0 for never. */
  long lastHeldMillis(long nowMillis) {
    return isHeld() ? nowMillis : lastHeldMillis;
  }

  /** A durable subscription's next consumer brings a new info, whatever its id. */
  @SuppressWarnings("ReferenceEquality")
  private boolean isFor(AbstractSubscription subscription) {
    return info == subscription.getConsumerInfo();
  }

  private void noteRefusal(AbstractSubscription consumer, Flow flow) {
    refusedSincePull = true;
    lastRefused = flow;
    lastHeldMillis = System.currentTimeMillis();
    consumer.setSlowConsumer(
        false); // It has room, and a topic clears the mark only on an empty cursor.
    ownCursor.offerOtherTopics(consumer);
  }

  /**
   * Holding would lose a topic message that has no cursor to go to, or cut a pulling browser short.
   */
  private boolean canWait(AbstractSubscription consumer) {
    if (pendingLimit(consumer) == 0) {
      Log.leftAlone(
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

  private Lane lane(AbstractSubscription consumer, Destination destination, boolean persistent) {
    ActiveMQDestination name = destination.getActiveMQDestination();
    boolean fromQueue = consumer instanceof QueueSubscription && !consumer.isBrowser();
    if (!fromQueue && !(persistent && consumer instanceof DurableTopicSubscription)) {
      Lane common = commonLane;
      if (common == null) {
        common = newLane(name, null);
        commonLane = common;
      }
      return common;
    }
    Lane lane = separateLanes.get(name);
    // A queue that was deleted and made again is another queue of the same name.
    if (lane == null || (lane.queue != null && !lane.queue.isFor(destination))) {
      sweepIfLarge();
      lane = newLane(name, fromQueue ? PacedQueue.of((Queue) destination) : null);
      separateLanes.put(name, lane);
    }
    return lane;
  }

  private Lane newLane(ActiveMQDestination name, @Nullable PacedQueue queue) {
    Operation operation = info.isBrowser() ? Operation.QUERY : Operation.SUBSCRIBE;
    return new Lane(
        Internals.ENFORCER.flow(
            client,
            operation,
            queue != null ? queue.source : ownCursor.source,
            window,
            ownCursor::keepsUnusedTurn,
            queue != null ? queue.supply : ownCursor.supply),
        queue,
        wire,
        name,
        this);
  }

  /** A wildcard consumer can meet any number of destinations. */
  private void sweepIfLarge() {
    if (separateLanes.size() >= sweepSize) {
      separateLanes.values().removeIf(Lane::retireIfIdle);
      sweepSize = Math.max(MIN_SWEEP_SIZE, separateLanes.size() * 2);
    }
  }

  /** Ends a pause. */
  void resume() {
    paused = false;
    ownCursor.source.wake();
    separateLanes.values().stream()
        .map(lane -> lane.queue)
        .filter(Objects::nonNull)
        .forEach(queue -> queue.source.wake());
  }

  /** Gives up its places in line, and any turn that it kept. */
  void close() {
    Lane common = commonLane;
    if (common != null) {
      common.flow.close();
    }
    separateLanes.values().forEach(lane -> lane.flow.close());
  }
}
