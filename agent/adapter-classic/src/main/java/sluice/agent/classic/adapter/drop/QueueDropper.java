package sluice.agent.classic.adapter.drop;

import java.lang.invoke.MethodHandle;
import java.lang.ref.WeakReference;
import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.util.BrokerSupport;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.order.QueueDropScan;
import sluice.agent.classic.adapter.order.QueuedMessage;
import sluice.agent.classic.adapter.order.SubscriptionDropScan;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.PolicyEventLog;
import sluice.enforcement.DropController;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.WaitingMessage;

/**
 * Runs the drop scans of one queue or subscription, and removes the selected messages with the
 * broker's own bookkeeping.
 */
final class QueueDropper implements DropController.Scanner {
  private static final MethodHandle REMOVE =
      RequiredMembers.handle(
          Queue.class,
          "removeMessage",
          ConnectionContext.class,
          Subscription.class,
          QueueMessageReference.class,
          MessageAck.class);

  private final WeakReference<Object> owner;

  /** As of the start of the present scan. */
  private volatile boolean storeIsFull;

  QueueDropper(Object owner) {
    this.owner = new WeakReference<>(owner);
  }

  @Override
  public void execute(Runnable task) {
    AgentRuntime.get().dropScans.execute(() -> BrokerInternals.asHost(task));
  }

  @Override
  public long newestStamp() {
    return MessageFields.stampOf(System.currentTimeMillis(), -1);
  }

  @Override
  public void scan(DropController controller) throws Exception {
    Object target = owner.get();
    if (target instanceof Queue) {
      sweep((Queue) target, controller);
    } else if (target != null) {
      sweep((AbstractSubscription) target, controller);
    }
  }

  private void sweep(Queue queue, DropController controller) {
    BrokerService broker = (BrokerService) RequiredMembers.read(queue, "brokerService");
    if (queue.isDisposed() || !isServing(broker, controller)) {
      return;
    }
    storeIsFull = DeadLetters.isStoreFull(broker);
    List<Drop<QueuedMessage>> drops = QueueDropScan.selectDrops(queue, controller);
    controller.wakeGates();
    if (drops.isEmpty()) {
      return;
    }
    ConnectionContext context = BrokerSupport.getConnectionContext(broker.getRegionBroker());
    List<Drop<QueuedMessage>> refused =
        PolicyEventLog.carryOut(
            drops,
            drop -> {
              QueueMessageReference node = (QueueMessageReference) drop.message.node;
              if (node.isDropped()) {
                return true; // An operator has purged it just now.
              }
              if (drop.expires && !DeadLetters.expire(node, broker, context, null)) {
                return false;
              }
              remove(queue, context, node);
              return true;
            });
    if (!refused.isEmpty()) {
      noteRefusal(controller, refused);
      QueueDropScan.putBack(queue, refused);
    }
    queue.wakeup();
  }

  private void sweep(AbstractSubscription subscription, DropController controller)
      throws Exception {
    BrokerService broker = BrokerInternals.brokerOf(subscription);
    if (!isServing(broker, controller)) {
      return;
    }
    storeIsFull = DeadLetters.isStoreFull(broker);
    List<Drop<QueuedMessage>> drops = SubscriptionDropScan.selectDrops(subscription, controller);
    controller.wakeGates();
    if (drops.isEmpty()) {
      return;
    }
    ConnectionContext context = BrokerSupport.getConnectionContext(broker.getRegionBroker());
    List<Drop<QueuedMessage>> refused =
        PolicyEventLog.carryOut(
            drops,
            drop -> {
              MessageReference node = drop.message.node;
              Destination topic = (Destination) node.getRegionDestination();
              if (drop.expires && !DeadLetters.expire(node, broker, context, subscription)) {
                return false;
              }
              try {
                if (subscription instanceof DurableTopicSubscription) {
                  topic.acknowledge(
                      context,
                      subscription,
                      ackOf(topic, node, MessageAck.STANDARD_ACK_TYPE),
                      node);
                } else if (!drop.expires) {
                  RequiredMembers.increment(subscription, "discarded");
                }
                topic.getDestinationStatistics().getDequeues().increment();
              } finally {
                node.decrementReferenceCount();
              }
              return true;
            });
    if (!refused.isEmpty()) {
      noteRefusal(controller, refused);
      SubscriptionDropScan.putBack(subscription, refused);
      if (subscription instanceof TopicSubscription) {
        BrokerInternals.dispatchMatched((TopicSubscription) subscription);
      } else {
        ((DurableTopicSubscription) subscription).dispatchPending();
      }
    }
  }

  /** Whether the broker is running. If it is still starting, the scan is tried again later. */
  private static boolean isServing(BrokerService broker, DropController controller) {
    if (broker.isStopping() || broker.isStopped()) {
      return false;
    }
    if (!broker.isStarted()) {
      controller.retry();
    }
    return broker.isStarted();
  }

  @Override
  public boolean canExpire(WaitingMessage message) {
    MessageReference node = ((QueuedMessage) message).node;
    if (storeIsFull && DeadLetters.wouldKeep(node)) {
      DeadLetters.reportFull(node);
      return false;
    }
    return true;
  }

  private static void noteRefusal(DropController controller, List<Drop<QueuedMessage>> refused) {
    DeadLetters.reportFull(refused.get(0).message.node);
    controller.expiryRefused();
  }

  /**
   * Removes the message with a poison acknowledgement, after which the queue accepts it back from a
   * dead-letter queue.
   */
  private static void remove(Queue queue, ConnectionContext context, QueueMessageReference node) {
    try {
      REMOVE.invokeExact(
          queue,
          context,
          (Subscription) null,
          node,
          ackOf(queue, node, MessageAck.POISON_ACK_TYPE));
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }

  private static MessageAck ackOf(Destination from, MessageReference node, byte type) {
    MessageAck ack = new MessageAck();
    ack.setAckType(type);
    ack.setDestination(from.getActiveMQDestination());
    ack.setMessageID(node.getMessageId());
    return ack;
  }
}
