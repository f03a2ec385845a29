package sluice.agent.classic.adapter.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.broker.Connection;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.Topic;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.state.ProducerState;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.order.QueueOrderHooks;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * Keeps a producer's persistent messages in order on a bridge when it sends to several
 * destinations.
 *
 * <p>Such a producer numbers all its messages in one sequence. If Sluice held back one destination
 * and let another pass, a far broker that checks for duplicates would drop the held messages when
 * they came. So a message waits at a bridge until the earlier ones of its producer have gone, and
 * Sluice lets those go at once. Only a gate can do that, so a queue with such messages has no
 * scheduler for as long as a bridge consumes from it.
 */
public final class BridgeOrder {
  private static final int MOST_PRODUCERS = 10_000;
  private static final long EVICTION_NANOS = SECONDS.toNanos(1);

  /**
   * The unsent messages of each producer that is not bound to one destination. Filled only once
   * there is a bridge.
   */
  private static final Map<ProducerId, UnsentMessages> PRODUCERS = new ConcurrentHashMap<>();

  private static volatile long evictedNanos = System.nanoTime();

  private BridgeOrder() {}

  public static void queueing(Queue queue, ProducerBrokerExchange exchange, Message message) {
    try {
      BridgedSource source = BridgedSource.find(queue);
      if (source != null && source.openConsumers() > 0) {
        noteProducer(exchange, message);
        if (arrived(source, queue.getActiveMQDestination(), message)) {
          QueueOrderHooks.allowScheduling(queue, false);
        }
      } else if (source != null) {
        QueueOrderHooks.allowScheduling(queue, true);
      }
    } catch (Throwable fault) {
      LOG.fault("ordering messages for a bridge", fault);
    }
  }

  public static void publishing(Topic topic, ProducerBrokerExchange exchange, Message message) {
    try {
      noteProducer(exchange, message);
    } catch (Throwable fault) {
      LOG.fault("ordering messages for a bridge", fault);
    }
  }

  public static void adding(AbstractSubscription subscription, MessageReference node) {
    try {
      if (!PRODUCERS.isEmpty()
          && node != QueueMessageReference.NULL_MESSAGE
          && Bridges.owns(subscription)) {
        arrived(BridgedSource.of(subscription, node), nameOf(node), node.getMessage());
      }
    } catch (Throwable fault) {
      LOG.fault("ordering messages for a bridge", fault);
    }
  }

  /**
   * Replaces the broker's hand-over to the consumer's connection. A message for a bridge counts as
   * sent only after that. Its gate would be too early, since another thread could still get a later
   * message to the connection first.
   */
  public static void sendAsync(
      Connection connection,
      Command dispatch,
      AbstractSubscription consumer,
      MessageReference node) {
    connection.dispatchAsync(dispatch);
    sent(consumer, node);
  }

  /** As {@link #sendAsync}, for a consumer with {@code dispatchAsync=false}. */
  public static void sendSync(
      Connection connection,
      Command dispatch,
      AbstractSubscription consumer,
      MessageReference node) {
    connection.dispatchSync(dispatch);
    sent(consumer, node);
  }

  private static void sent(AbstractSubscription consumer, MessageReference node) {
    try {
      if (!PRODUCERS.isEmpty()
          && node != QueueMessageReference.NULL_MESSAGE
          && Bridges.owns(consumer)) {
        dispatched(consumer, node, true);
      }
    } catch (Throwable fault) {
      LOG.fault("ordering messages for a bridge", fault);
    }
  }

  /**
   * Whether an earlier message of its producer is still to cross the bridge from elsewhere. If so,
   * the waiter is woken when that may have changed.
   */
  static boolean mustWait(
      AbstractSubscription bridge, MessageReference node, DispatchTrigger waiter) {
    BridgedSource own = BridgedSource.of(bridge, node);
    UnsentMessages unsent =
        node.isPersistent() && !Bridges.checksDuplicates(bridge) ? unsentOf(node) : null;
    return unsent != null
        && unsent.precede(own, nameOf(node), node.getMessage(), bridge.getContext(), waiter);
  }

  /** Whether a later message elsewhere waits for this one to go, so that it must not be held. */
  static boolean isAwaited(AbstractSubscription bridge, MessageReference node) {
    return !PRODUCERS.isEmpty() && BridgedSource.of(bridge, node).isAwaited(node.getMessage());
  }

  static void dispatched(Subscription consumer, MessageReference node, boolean toBridge) {
    BridgedSource source =
        PRODUCERS.isEmpty() ? null : BridgedSource.find(BridgedSource.ownerOf(consumer, node));
    if (source != null) {
      source.dispatched(node.getMessage());
      UnsentMessages unsent = unsentOf(node);
      if (unsent != null) {
        unsent.remove(
            source,
            nameOf(node),
            node.getMessageId().getProducerSequenceId(),
            toBridge && node.isPersistent());
      }
    }
  }

  /** Notes that a queue's only bridge does not select the message, so nothing need wait for it. */
  static void declined(Queue queue, MessageReference node) {
    UnsentMessages unsent = unsentOf(node);
    BridgedSource source = unsent == null ? null : BridgedSource.find(queue);
    if (unsent != null && source != null && source.openConsumers() == 1) {
      unsent.remove(source, nameOf(node), node.getMessageId().getProducerSequenceId(), false);
    }
  }

  private static void noteProducer(ProducerBrokerExchange exchange, Message message) {
    if (!Bridges.exist() || !RUNTIME.features().gatesConsumers() || !message.isPersistent()) {
      return;
    }
    ProducerState state = exchange.getProducerState();
    ProducerId producer = message.getMessageId().getProducerId();
    boolean bound = state != null && state.getInfo().getDestination() != null;
    if (bound || producer == null || PRODUCERS.containsKey(producer)) {
      return;
    }
    long now = System.nanoTime();
    if (PRODUCERS.size() >= MOST_PRODUCERS && now - evictedNanos > EVICTION_NANOS) {
      evictedNanos = now;
      PRODUCERS.values().removeIf(UnsentMessages::retireIfIdle);
    }
    if (PRODUCERS.size() < MOST_PRODUCERS) {
      PRODUCERS.putIfAbsent(producer, new UnsentMessages());
    }
  }

  /** True if later messages for other destinations may have to wait for this one. */
  private static boolean arrived(BridgedSource source, ActiveMQDestination name, Message message) {
    UnsentMessages unsent = message.isPersistent() ? unsentOf(message) : null;
    if (unsent == null || !RUNTIME.features().gatesConsumers()) {
      return false;
    }
    unsent.add(source, name, message.getMessageId().getProducerSequenceId());
    return true;
  }

  private static @Nullable UnsentMessages unsentOf(MessageReference node) {
    ProducerId producer = PRODUCERS.isEmpty() ? null : node.getMessageId().getProducerId();
    return producer == null ? null : PRODUCERS.get(producer);
  }

  private static ActiveMQDestination nameOf(MessageReference node) {
    ActiveMQDestination region =
        ((Destination) node.getRegionDestination()).getActiveMQDestination();
    // A topic cursor stamps what it reads back from disk with the region of its newest message.
    return region.isQueue() ? region : node.getMessage().getDestination();
  }
}
