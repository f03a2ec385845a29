package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.StoreDurableSubscriberCursor;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.SideTable;
import sluice.spi.order.SeenMessages;

/**
 * Hooks that make what a closing consumer gives back to a durable subscription come again once,
 * with the mark of a redelivery if its application saw it.
 *
 * <p>The broker marks by the messages' numbers, and a backlog does not leave in their order: Sluice
 * may sort it, the broker keeps delivery modes and topics apart, and a JDBC store gives what is
 * read from it a new number. So {@link SeenMessages} decides instead.
 */
public final class RedeliveryHooks {
  private static final SideTable<PrefetchSubscription, Subscriber> SUBSCRIBERS = new SideTable<>();

  private RedeliveryHooks() {}

  public static void acknowledging(
      PrefetchSubscription subscription, ConnectionContext context, MessageAck ack) {
    try {
      MessageId last = ack.getLastMessageId();
      boolean alone = ack.isIndividualAck() || ack.isExpiredAck();
      if (last != null && (alone || ack.isStandardAck()) && mayHaveBacklog(subscription)) {
        // A listener that is being closed can leave a gap before a range, too.
        MessageId first = alone ? last : ack.isInTransaction() ? null : ack.getFirstMessageId();
        synchronized (BrokerInternals.dispatchLockOf(subscription)) {
          noteAcknowledged(subscription, first, last);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
    }
  }

  public static void closing(DurableTopicSubscription subscription, boolean stays, long last) {
    try {
      if (mayHaveBacklog(subscription) || SUBSCRIBERS.get(subscription) != null) {
        synchronized (BrokerInternals.dispatchLockOf(subscription)) {
          Subscriber subscriber = subscriberOf(subscription);
          subscriber.unseenAtClose.clear();
          if (last > 0) { // For other values the broker marks all, or none.
            List<Long> sent = numbersInFlight(subscription);
            Set<Long> unseen = new HashSet<>(sent);
            unseen.removeAll(subscriber.seen.among(sent, last));
            subscriber.unseenAtClose.addAll(unseen); // Last, so that after a fault all are marked.
          }
          subscriber.seen = new SeenMessages();
        }
      }
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
    }
  }

  /** The number that the broker compares with that of the last message seen. */
  public static long arrival(MessageId id, DurableTopicSubscription subscription) {
    try {
      Subscriber subscriber = SUBSCRIBERS.get(subscription);
      if (subscriber != null) {
        return subscriber.unseenAtClose.remove(id.getBrokerSequenceId()) ? Long.MAX_VALUE : 0;
      }
      return id.getBrokerSequenceId();
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
      return 0;
    }
  }

  /**
   * Stands for the call by which the broker forgets that it has read a message, just after it has
   * put that back into its cursor's memory. The cursor would take the message a second time when it
   * next reads the store, as it does after an expiry or once memory is short. If it lets go of the
   * message instead, it forgets the id by itself. A sorted cursor keeps the message elsewhere, and
   * remembers it there.
   *
   * <p>Not before 5.15, where a remembered message that is read again may become a dead letter.
   */
  public static void forgetUnlessKept(
      PendingMessageCursor cursor, MessageId id, DurableTopicSubscription subscription) {
    if (!(cursor instanceof StoreDurableSubscriberCursor)) {
      cursor.rollback(id);
    }
  }

  private static boolean mayHaveBacklog(PrefetchSubscription subscription) {
    return subscription instanceof DurableTopicSubscription
        && (RUNTIME.features().gatesConsumers()
            || SubscriptionOrderHooks.isSortedDurable(subscription));
  }

  private static void noteAcknowledged(
      PrefetchSubscription subscription, @Nullable MessageId first, MessageId last) {
    SeenMessages seen = subscriberOf(subscription).seen;
    List<MessageReference> inFlight = BrokerInternals.inFlightOf(subscription);
    int place = first == null ? -1 : placeOf(inFlight, first);
    for (int i = 0; i < place; i++) {
      seen.passedOver(numberOf(inFlight.get(i)));
    }
    seen.acknowledged(last.getBrokerSequenceId());
    if (seen.needsTrim(inFlight.size())) {
      seen.trim(numbersInFlight(subscription));
    }
  }

  private static int placeOf(List<MessageReference> inFlight, MessageId id) {
    for (int i = 0; i < inFlight.size(); i++) {
      if (inFlight.get(i).getMessageId().equals(id)) {
        return i;
      }
    }
    return -1;
  }

  private static Subscriber subscriberOf(PrefetchSubscription subscription) {
    Subscriber known = SUBSCRIBERS.get(subscription);
    return known != null ? known : SUBSCRIBERS.put(subscription, null, new Subscriber());
  }

  private static List<Long> numbersInFlight(PrefetchSubscription subscription) {
    return BrokerInternals.inFlightOf(subscription).stream()
        .map(RedeliveryHooks::numberOf)
        .collect(Collectors.toList());
  }

  private static long numberOf(MessageReference message) {
    return message.getMessageId().getBrokerSequenceId();
  }

  /** Guarded by the subscription's dispatch lock. */
  private static final class Subscriber {
    SeenMessages seen = new SeenMessages();

    /** {@link #arrival} removes each entry. So after a fault at a later close, all are marked. */
    final Set<Long> unseenAtClose = new HashSet<>();
  }
}
