package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.List;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.broker.region.cursors.QueueDispatchPendingList;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.transaction.Synchronization;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.order.ReturnHooks;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.Settlement;

/**
 * Hooks that report how each delivery to a consumer ends. {@link GatedConsumer#close} reports the
 * rest.
 */
public final class SettlementHooks {
  private SettlementHooks() {}

  /** A queue's or a durable subscription's consumer acknowledges one message. */
  public static void acknowledging(
      PrefetchSubscription subscription,
      ConnectionContext context,
      MessageAck ack,
      MessageReference node) {
    try {
      Deliveries deliveries = deliveriesOf(subscription);
      if (deliveries != null) {
        settle(deliveries.take(node.getMessageId()), context, ack);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /**
   * A topic subscription keeps no messages once they are sent, so only the acknowledgement names
   * them.
   */
  public static void acknowledging(
      TopicSubscription subscription, ConnectionContext context, MessageAck ack) {
    try {
      Deliveries deliveries = deliveriesOf(subscription);
      MessageId last = ack.getLastMessageId();
      if (deliveries != null && last != null && !ack.isDeliveredAck() && !ack.isRedeliveredAck()) {
        boolean single =
            ack.isIndividualAck() || (!ack.isStandardAck() && ack.getMessageCount() <= 1);
        int later = subscription.getDispatchedQueueSize() - ack.getMessageCount();
        settle(single ? deliveries.take(last) : deliveries.takeUpTo(last, later), context, ack);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /**
   * A consumer reports a message that has expired in its buffer. The broker may not agree that it
   * has.
   */
  public static void acknowledgingExpired(
      PrefetchSubscription subscription, ConnectionContext context, MessageAck ack) {
    try {
      Deliveries deliveries = ack.isExpiredAck() ? deliveriesOf(subscription) : null;
      if (deliveries != null && ack.getLastMessageId() != null) {
        deliveries.take(ack.getLastMessageId()).settle(Settlement.EXPIRED);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /** The broker finds that a message has expired, which can be just after its gate. */
  public static void expiring(
      Object destination,
      ConnectionContext context,
      @Nullable Subscription subscription,
      MessageReference node) {
    try {
      Deliveries deliveries =
          subscription instanceof AbstractSubscription
              ? deliveriesOf((AbstractSubscription) subscription)
              : null;
      if (deliveries != null) {
        deliveries.take(node.getMessageId()).settle(Settlement.EXPIRED);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /** A queue takes back what a closing consumer has left, and has counted those that it saw. */
  public static void returning(
      QueueDispatchPendingList waiting,
      List<MessageReference> messages,
      boolean toHead,
      Queue queue,
      ConnectionContext context,
      Subscription subscription,
      long lastDelivered) {
    Deliveries deliveries = null;
    try {
      deliveries =
          subscription instanceof AbstractSubscription
              ? deliveriesOf((AbstractSubscription) subscription)
              : null;
      for (int i = 0; deliveries != null && i < messages.size(); i++) {
        Message message = messages.get(i).getMessage();
        if (deliveries.fail(message.getMessageId(), message.getRedeliveryCounter(), false)) {
          // The first failure stays, since it marks the message as redelivered.
          message.setRedeliveryCounter(Math.max(1, message.getRedeliveryCounter() - 1));
        }
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
    ReturnHooks.addInOrder(waiting, messages, toHead, queue);
    try {
      // Only now, so that no later message of their keys can pass them.
      for (int i = 0; deliveries != null && i < messages.size(); i++) {
        deliveries.take(messages.get(i).getMessageId()).settle(Settlement.FAILED);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /** A message that was removed just after its gate is never sent, and so never acknowledged. */
  public static void checkingDropped(QueueSubscription subscription, MessageReference node) {
    try {
      Deliveries deliveries = deliveriesOf(subscription);
      if (deliveries != null && node.isDropped() && node.getMessageId() != null) {
        deliveries.take(node.getMessageId()).settle(Settlement.EXPIRED);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  /** A durable subscription's consumer leaves. */
  public static void deactivating(DurableTopicSubscription subscription, boolean stays, long last) {
    try {
      Deliveries deliveries = deliveriesOf(subscription);
      if (deliveries != null) {
        deliveries.takeAll().settle(Settlement.FAILED);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }

  static @Nullable Deliveries deliveriesOf(AbstractSubscription subscription) {
    GatedConsumer gated = RUNTIME.tracksDeliveries() ? GatedConsumer.find(subscription) : null;
    return gated == null ? null : gated.deliveries;
  }

  private static void settle(
      Deliveries.Pending messages, ConnectionContext context, MessageAck ack) {
    if (messages.isEmpty()) {
      return;
    }
    if (ack.isExpiredAck() || ack.isPoisonAck()) {
      messages.settle(ack.isExpiredAck() ? Settlement.EXPIRED : Settlement.FAILED);
    } else if (ack.isInTransaction() && context.isInTransaction()) {
      context
          .getTransaction()
          .addSynchronization(
              new Synchronization() {
                @Override
                public void afterCommit() {
                  messages.settle(Settlement.ACKNOWLEDGED);
                }

                @Override
                public void afterRollback() {
                  messages.failAndKeep(); // The client tries them again by itself.
                }
              });
    } else {
      messages.settle(Settlement.ACKNOWLEDGED);
    }
  }
}
