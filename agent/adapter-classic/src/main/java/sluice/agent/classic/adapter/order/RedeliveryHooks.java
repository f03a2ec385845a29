package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;

/**
 * Hooks that mark the right messages as redelivered when the consumer of a sorted durable
 * subscription closes.
 *
 * <p>A closing consumer names the last message that its application saw, and the broker marks all
 * that arrived no later. In a sorted subscription it must mark all that were sent no later.
 * Otherwise a repeat would go unmarked, and an overtaken message could use up its redeliveries
 * unseen.
 */
public final class RedeliveryHooks {
  private static final Field LOCK =
      RequiredMembers.field(PrefetchSubscription.class, "dispatchLock");
  private static final Field IN_FLIGHT =
      RequiredMembers.field(PrefetchSubscription.class, "dispatched");
  private static final SideTable<PrefetchSubscription, Seen> SEEN = new SideTable<>();

  private RedeliveryHooks() {}

  public static void acknowledging(
      PrefetchSubscription subscription, ConnectionContext context, MessageAck ack) {
    try {
      MessageId id = ack.getLastMessageId();
      boolean alone = ack.isIndividualAck() || ack.isExpiredAck();
      if (id != null
          && (alone || ack.isStandardAck())
          && SubscriptionOrderHooks.isSortedDurable(subscription)) {
        synchronized (RequiredMembers.read(LOCK, subscription)) {
          // A listener that is being closed can leave a gap before a range, too.
          MessageId first = alone ? id : ack.isInTransaction() ? null : ack.getFirstMessageId();
          seenBy(subscription).acknowledging(inFlight(subscription), first, id);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
    }
  }

  public static void closing(DurableTopicSubscription subscription, boolean stays, long last) {
    try {
      synchronized (RequiredMembers.read(LOCK, subscription)) {
        if (SubscriptionOrderHooks.isSortedDurable(subscription)) {
          seenBy(subscription).closing(inFlight(subscription), last);
        }
      }
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
    }
  }

  /** The number that the broker compares with that of the last message seen. */
  public static long arrival(MessageId id, DurableTopicSubscription subscription) {
    try {
      Seen seen = SEEN.get(subscription);
      if (seen != null && SubscriptionOrderHooks.isSortedDurable(subscription)) {
        return seen.unseenAtClose.remove(id) ? Long.MAX_VALUE : 0;
      }
    } catch (Throwable fault) {
      LOG.fault("noting what a subscriber saw", fault);
    }
    return id.getBrokerSequenceId();
  }

  private static Seen seenBy(PrefetchSubscription subscription) {
    Seen known = SEEN.get(subscription);
    return known != null ? known : SEEN.put(subscription, null, new Seen());
  }

  @SuppressWarnings("unchecked")
  private static List<MessageReference> inFlight(PrefetchSubscription subscription) {
    return (List<MessageReference>) RequiredMembers.read(IN_FLIGHT, subscription);
  }

  /**
   * Tracks which messages one subscriber's application has seen. Guarded by the subscription's
   * dispatch lock.
   */
  private static final class Seen {
    /** Empty after a fault, so that all are marked. */
    final Set<MessageId> unseenAtClose = new HashSet<>();

    /** Unacknowledged, and sent before one that was acknowledged. */
    private final Set<MessageId> skipped = new HashSet<>();

    private long lastAcknowledged = -1;

    void acknowledging(List<MessageReference> inFlight, @Nullable MessageId first, MessageId last) {
      lastAcknowledged = last.getBrokerSequenceId();
      skipped.remove(last);
      int place = first == null ? -1 : placeOf(inFlight, first.getBrokerSequenceId());
      for (int i = 0; i < place; i++) {
        skipped.add(inFlight.get(i).getMessageId());
      }
      if (skipped.size() > 2 * inFlight.size()) {
        skipped.retainAll(
            inFlight.stream().map(MessageReference::getMessageId).collect(Collectors.toSet()));
      }
    }

    void closing(List<MessageReference> inFlight, long last) {
      int place = placeOf(inFlight, last);
      if (place < 0 && last != lastAcknowledged) {
        // A closing session names the highest of its consumers' numbers. Ours is at most that.
        place = inFlight.size() - 1;
        while (place >= 0 && numberAt(inFlight, place) > last) {
          place--;
        }
      }
      unseenAtClose.clear();
      for (int i = 0; i < inFlight.size(); i++) {
        MessageId id = inFlight.get(i).getMessageId();
        if (i > place && !skipped.contains(id)) {
          unseenAtClose.add(id);
        }
      }
      skipped.clear();
      lastAcknowledged = -1;
    }

    private static int placeOf(List<MessageReference> inFlight, long number) {
      for (int i = 0; i < inFlight.size(); i++) {
        if (numberAt(inFlight, i) == number) {
          return i;
        }
      }
      return -1;
    }

    private static long numberAt(List<MessageReference> inFlight, int place) {
      return inFlight.get(place).getMessageId().getBrokerSequenceId();
    }
  }
}
