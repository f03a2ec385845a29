package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.util.function.Supplier;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Flow;
import sluice.policy.match.Address;

/** One consumer's messages from one destination. The lock of the place they wait in guards it. */
final class Lane {
  private final WeakReference<Destination> destination;
  private final @Nullable PacedQueue queue;
  private final Address own;
  private final boolean advisory;
  private final boolean deadLetters;
  private final MessageInHand inHand;
  private final Supplier<Flow> newFlow;
  private final Flow flow;

  /** A durable subscription keeps persistent messages in a cursor apart from the others. */
  private volatile @Nullable Flow storedFlow;

  private volatile boolean recentlyAsked;
  private long refusedInPass = -1;
  private @Nullable ActiveMQDestination lastOrigin;
  private Address lastForwarded;

  Lane(Destination destination, @Nullable PacedQueue queue, WireSize wire, Supplier<Flow> newFlow) {
    ActiveMQDestination name = destination.getActiveMQDestination();
    this.destination = new WeakReference<>(destination);
    this.queue = queue;
    this.newFlow = newFlow;
    flow = newFlow.get();
    inHand = new MessageInHand(wire, queue);
    advisory = AdvisorySupport.isAdvisoryTopic(name);
    deadLetters = name.isDLQ() || name.getPhysicalName().startsWith("ActiveMQ.DLQ");
    own = deadLetters ? addressOf(name).asReserved() : addressOf(name);
    lastForwarded = own;
    flow.prepare(own);
  }

  boolean isFedBy(Destination candidate) {
    return destination.get() == candidate;
  }

  Flow flowFor(AbstractSubscription consumer, MessageReference node) {
    if (!(consumer instanceof DurableTopicSubscription) || !node.isPersistent()) {
      return flow;
    }
    Flow stored = storedFlow;
    if (stored == null) {
      stored = newFlow.get();
      storedFlow = stored;
    }
    return stored;
  }

  boolean ask(Flow gate, AbstractSubscription consumer, MessageReference node, boolean canWait) {
    Message message = node.getMessage();
    if (!recentlyAsked) {
      recentlyAsked = true;
    }
    boolean admitted = true;
    inHand.take(message, consumer);
    try {
      if (advisory || !canWait) {
        gate.pass(address(message), inHand);
      } else if (message.getExpiration() == 0
          || !node.isExpired()) { // The broker will not send an expired one.
        admitted = gate.admit(address(message), inHand);
      }
    } finally {
      inHand.drop();
    }
    if (queue != null && admitted) {
      queue.noteAdmission();
    } else if (queue != null) {
      refusedInPass = queue.pass;
    }
    return admitted;
  }

  boolean wasRefusedInThisPass() {
    return queue != null && refusedInPass == queue.pass;
  }

  /** True if it holds nothing back and was not asked since the last call. Any thread may call. */
  boolean retireIfIdle() {
    Flow stored = storedFlow;
    boolean idle = !recentlyAsked && !flow.isWaiting() && (stored == null || !stored.isWaiting());
    recentlyAsked = false;
    return idle;
  }

  void close() {
    Flow stored = storedFlow;
    flow.close();
    if (stored != null) {
      stored.close();
    }
  }

  /** A virtual or composite destination forwards to a queue; policies can name either end. */
  private Address address(Message message) {
    ActiveMQDestination origin = message.getOriginalDestination();
    if (origin == null) {
      origin = message.getDestination();
    }
    if (deadLetters
        || origin == null
        || origin.isComposite()
        || origin.getPhysicalName().equals(own.name)) {
      return own;
    }
    if (!origin.equals(lastOrigin)) {
      Destination here = destination.get();
      boolean isQueue = here != null && here.getActiveMQDestination().isQueue();
      lastOrigin = origin;
      lastForwarded = isQueue ? addressOf(origin).through(own.name) : own;
    }
    return lastForwarded;
  }

  private static Address addressOf(ActiveMQDestination name) {
    Address address =
        Address.of(
            name.isQueue() ? Address.Kind.QUEUE : Address.Kind.TOPIC, name.getPhysicalName());
    return name.isTemporary() ? address.asTemporary() : address;
  }
}
