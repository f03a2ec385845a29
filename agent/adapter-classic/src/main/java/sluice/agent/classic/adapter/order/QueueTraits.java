package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.Map;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.Topic;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.StoreDurableSubscriberCursor;
import org.apache.activemq.broker.region.cursors.StoreQueueCursor;
import org.apache.activemq.broker.region.cursors.VMPendingMessageCursor;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.host.Printable;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortKey;

/**
 * The properties of one queue or subscription that decide how it can be sorted. It also works out
 * each message's sort key.
 */
final class QueueTraits {
  private static final SortKey EMPTY_REPLY = new SortKey(0, null, null, false, 0);

  final QueueSorter sorter;
  final boolean isQueue;

  /** Whether its cursor reads persistent messages from the store. */
  final boolean readsStore;

  /** Whether its cursor moves other messages to disk when memory is short. */
  final boolean spools;

  /** Whether the store shows a message to the cursor only after the cursor was told of it. */
  final boolean storeWaitsForCursor;

  /** False for a durable subscription to several topics, whose cursor takes from each in turn. */
  final boolean hasOneBacklog;

  /** Null if messages cannot be left to the store and read back one by one. */
  final StoreCapabilities.@Nullable Reader reader;

  private final boolean storeRepeats;
  private final boolean knowsAllSubscribers;
  private final @Nullable WeakReference<Subscription> bridge;

  /** A durable subscription counts redeliveries by message id, and not in the message. */
  final Map<?, ?> redeliveries;

  private volatile MessageLocation last;

  /** Reads the properties from the broker. {@code subscription} is null for a queue. */
  QueueTraits(
      QueueSorter sorter,
      ActiveMQDestination name,
      BrokerService broker,
      PendingMessageCursor cursor,
      @Nullable Subscription subscription)
      throws IOException {
    this.sorter = sorter;
    isQueue = name.isQueue();
    readsStore =
        cursor instanceof StoreQueueCursor || cursor instanceof StoreDurableSubscriberCursor;
    spools = broker.isPersistent() && !(cursor instanceof VMPendingMessageCursor);
    storeRepeats = StoreCapabilities.isKahaDb(broker.getPersistenceAdapter());
    storeWaitsForCursor = isQueue && storeRepeats;
    hasOneBacklog = isQueue || !readsStore || !BrokerInternals.isWildcard(name);
    reader = StoreCapabilities.readerOf(broker.getPersistenceAdapter());
    bridge =
        subscription != null && isBridges(subscription) ? new WeakReference<>(subscription) : null;
    knowsAllSubscribers = broker.isKeepDurableSubsActive();
    redeliveries =
        subscription instanceof DurableTopicSubscription
            ? (Map<?, ?>)
                RequiredMembers.read(
                    subscription,
                    PackagePrefixes.REGION + "DurableTopicSubscription#redeliveredMessages")
            : Collections.emptyMap();
    last = new MessageLocation(name);
  }

  /**
   * Whether the subscription is a bridge's. While its bridge is down, a durable subscription shows
   * that only by its name.
   */
  static boolean isBridges(Subscription subscription) {
    String name = subscription.getConsumerInfo().getSubscriptionName();
    return Bridges.owns(subscription) || (name != null && name.startsWith("NC-DS_"));
  }

  SortKey sortKeyOf(MessageReference node) {
    if (node == QueueMessageReference.NULL_MESSAGE) {
      return EMPTY_REPLY;
    }
    try {
      if (mustStayInOrder(node)) {
        return new SortKey(0, null, groupOf(node), false, 1);
      }
      Message message = node.getMessage();
      MessageLocation where =
          last.locate(
              message, ((Destination) node.getRegionDestination()).getActiveMQDestination());
      last = where;
      MessageFields fields = new MessageFields();
      fields.lookAt(message);
      String group = groupOf(node);
      // A sort key has one group. A message that needs two, its own and its producer's, overtakes
      // nothing.
      return message.getGroupID() == null || message.getGroupID().equals(group)
          ? sorter.sortKeyOf(where.address, fields, group)
          : sorter.lastKey(group, message.isPersistent());
    } catch (RuntimeException | Error fault) {
      LOG.fault("sorting a message", fault);
      return sorter.usualKey(groupOf(node));
    }
  }

  /**
   * The group within which the message keeps its order. On the way to a bridge, a producer's
   * messages count as one group.
   */
  private @Nullable String groupOf(MessageReference node) {
    if (!keepsProducerOrder(node)) {
      return node.getGroupID();
    }
    ProducerOrder.explain();
    return String.valueOf(node.getMessageId().getProducerId());
  }

  /**
   * Whether it is on its way to a bridge, whose far end may drop it if a later message of its
   * producer arrives first.
   */
  boolean keepsProducerOrder(MessageReference node) {
    Subscription subscription = bridge == null ? null : bridge.get();
    return subscription != null && (node.isPersistent() || Bridges.checksDuplicates(subscription));
  }

  boolean mustStayInOrder(MessageReference node) {
    return !isQueue && isStored(node) && wouldBeRepeated((Topic) node.getRegionDestination());
  }

  /**
   * Whether sorting could deliver a message twice. KahaDB offers a subscriber again what it
   * acknowledged out of order, for as long as another subscriber keeps that in the store: before
   * 6.2 at any time, and since then after a crash.
   */
  private boolean wouldBeRepeated(Topic topic) {
    if (!storeRepeats || (knowsAllSubscribers && topic.getDurableTopicSubs().size() <= 1)) {
      return false;
    }
    LOG.leftAlone(
        "shared durable",
        "persistent messages are not sorted for a topic with several durable subscribers, since"
            + " KahaDB could deliver them twice (first seen on "
            + Printable.quoted(topic.getName())
            + ")");
    return true;
  }

  /** How many deliveries of a message that came back have failed, by the broker's count. */
  int failuresOf(MessageReference node) {
    Object counted = redeliveries.get(node.getMessageId());
    return counted == null ? node.getRedeliveryCounter() : (Integer) counted;
  }

  boolean isStored(MessageReference node) {
    return readsStore && node != QueueMessageReference.NULL_MESSAGE && node.isPersistent();
  }

  /**
   * A number that tells a message from the others in its queue or subscription, also after it was
   * on disk.
   */
  static long numberOf(MessageReference node) {
    MessageId id = node.getMessageId();
    return id.getBrokerSequenceId() * 31 + id.getProducerSequenceId();
  }
}
