package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.QueueSubscription;
import org.apache.activemq.command.MessageAck;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.order.SortedDispatch;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.Settlement;

/**
 * A hook that keeps an outage from making dead letters. Classic's client counts a message's
 * attempts itself, and after the last sends a poison acknowledgement. If a breaker puts that down
 * to an outage, the message goes back to its queue instead.
 */
public final class OutageHooks {
  private static final @Nullable Method COUNT_OUT =
      RequiredMembers.methodOrNull(PrefetchSubscription.class, "decrementPrefetchCounter");

  private OutageHooks() {}

  /**
   * Whether the broker is to treat the acknowledgement as a poison one. Called under the
   * subscription's dispatch lock. The messages stay in the store and in the queue's own count
   * throughout.
   */
  public static boolean makesDeadLetters(MessageAck ack, PrefetchSubscription subscription) {
    if (!ack.isPoisonAck()) {
      return false;
    }
    boolean spared = false;
    try {
      Deliveries deliveries =
          subscription instanceof QueueSubscription
                  && !ack.isInTransaction()
                  && !rejectsDuplicate(ack)
              ? SettlementHooks.deliveriesOf(subscription)
              : null;
      if (deliveries == null) {
        return true;
      }
      List<MessageReference> rejected = rangeOf(ack, BrokerInternals.inFlightOf(subscription));
      boolean isOutage = false;
      for (MessageReference node : rejected) {
        isOutage |= deliveries.fail(node.getMessageId(), Integer.MAX_VALUE, true);
      }
      if (isOutage && rejected.stream().allMatch(OutageHooks::isScheduled)) {
        spared = true;
        rejected.forEach(node -> takeBack(node, subscription, deliveries));
        if (GatedMessage.countsDeliveries(subscription)) {
          subscription.getPrefetchExtension().updateAndGet(taken -> Math.max(0, taken - 1));
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sparing a message in an outage", fault);
    }
    return !spared;
  }

  /** After a failover, the client rejects a message that it has already handled in the same way. */
  private static boolean rejectsDuplicate(MessageAck ack) {
    return String.valueOf(ack.getPoisonCause()).contains("duplicate delivery");
  }

  private static boolean isScheduled(MessageReference node) {
    return SortedDispatch.schedulerOf((Queue) node.getRegionDestination()) != null;
  }

  /** If this fails, the message stays with its consumer, and comes back when that closes. */
  private static void takeBack(
      MessageReference node, PrefetchSubscription subscription, Deliveries deliveries) {
    // A higher count would make the next client reject it unseen.
    node.getMessage().setRedeliveryCounter(1);
    ((QueueMessageReference) node).unlock();
    SortedDispatch.takeBack(
        (Queue) node.getRegionDestination(),
        node,
        () -> deliveries.take(node.getMessageId()).settle(Settlement.FAILED));
    BrokerInternals.inFlightOf(subscription).remove(node);
    countOut(node, subscription);
  }

  /** Takes the message out of the broker's statistics of what is in flight. */
  private static void countOut(MessageReference node, PrefetchSubscription subscription) {
    if (COUNT_OUT != null) {
      RequiredMembers.call(COUNT_OUT, subscription, node);
    } else {
      ((Queue) node.getRegionDestination()).getDestinationStatistics().getInflight().decrement();
      subscription.getSubscriptionStatistics().getInflightMessageSize().addSize(-node.getSize());
    }
  }

  /** Empty if the acknowledgement does not fit what is in flight, which the broker will report. */
  private static List<MessageReference> rangeOf(MessageAck ack, List<MessageReference> inFlight) {
    List<MessageReference> range = new ArrayList<>();
    for (MessageReference node : inFlight) {
      if (!range.isEmpty()
          || ack.getFirstMessageId() == null
          || ack.getFirstMessageId().equals(node.getMessageId())) {
        range.add(node);
        if (node.getMessageId().equals(ack.getLastMessageId())) {
          return range;
        }
      }
    }
    return new ArrayList<>();
  }
}
