package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.List;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.Topic;
import org.apache.activemq.broker.region.TopicSubscription;
import org.apache.activemq.broker.region.cursors.AbstractPendingMessageCursor;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.store.TopicMessageStore;
import org.apache.activemq.transaction.Synchronization;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.PolicyFeatures;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.Printable;
import sluice.spi.message.Client;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.SortOrder;

/**
 * Hooks that sort a topic subscription from the moment that the policy tells its messages apart.
 */
public final class SubscriptionOrderHooks {
  private static final Field TOPIC_LOCK =
      RequiredMembers.field(TopicSubscription.class, "matchedListMutex");
  private static final Field DURABLE_CURSOR =
      RequiredMembers.field(PrefetchSubscription.class, "pending");
  private static final SideTable<AbstractSubscription, Known> KNOWN = new SideTable<>();

  private SubscriptionOrderHooks() {}

  public static void adding(TopicSubscription subscription, MessageReference node) {
    keepSorted(subscription, subscription.getMatched());
  }

  public static void dispatching(DurableTopicSubscription subscription) {
    if (subscription.isActive()) {
      keepSorted(subscription, subscription.getPending());
    }
  }

  public static boolean isSortedDurable(PrefetchSubscription subscription) {
    return subscription instanceof DurableTopicSubscription
        && subscription.getPending() instanceof SortedCursor;
  }

  /**
   * Acknowledges in the store, and then in the sorted buffer. A stored message is forgotten only
   * once the store can no longer offer it.
   */
  public static void acknowledge(
      TopicMessageStore store,
      ConnectionContext storeContext,
      String clientId,
      String name,
      MessageId id,
      MessageAck storeAck,
      Topic topic,
      ConnectionContext context,
      Subscription subscription,
      MessageAck ack,
      MessageReference node)
      throws IOException {
    store.acknowledge(storeContext, clientId, name, id, storeAck);
    PendingMessageCursor cursor =
        subscription instanceof DurableTopicSubscription
            ? ((DurableTopicSubscription) subscription).getPending()
            : null;
    // The broker acknowledges what it takes for a duplicate, though the first may still wait.
    if (!(cursor instanceof SortedCursor) || (ack.isPoisonAck() && ack.getConsumerId() == null)) {
      return;
    }
    SortedBuffer buffer = ((SortedCursor) cursor).buffer;
    if (ack.isInTransaction() && context.isInTransaction()) {
      context
          .getTransaction()
          .addSynchronization(
              new Synchronization() {
                @Override
                public void afterCommit() {
                  buffer.acknowledged(id);
                }
              });
    } else {
      buffer.acknowledged(id);
    }
  }

  private static void keepSorted(AbstractSubscription subscription, PendingMessageCursor cursor) {
    boolean sorted = cursor instanceof SortedCursor;
    try {
      if (!sorted && !RUNTIME.features().sorts()) {
        return;
      }
      QueueSorter sorter = sorterOf(subscription);
      SortOrder order = sorter == null ? null : sorter.sortOrder();
      if (sorter != null
          && order != null
          && (sorted
              ? !((SortedCursor) cursor).isSortedFor(order)
              : order.changesOrder() && tellsApart(subscription))) {
        Object lock = lockOf(subscription);
        if (!Thread.holdsLock(lock)) {
          synchronized (lock) {
            if (order.changesOrder() || cursorOf(subscription) instanceof SortedCursor) {
              sort(subscription, sorter, order);
            }
          }
        }
      }
    } catch (Throwable fault) {
      LOG.fault("sorting a subscription", fault);
    }
  }

  /**
   * Whether sorting is worthwhile. A durable subscription has a cursor for each topic as it is, so
   * one order for all is worth it only if one of its topics needs sorting.
   */
  private static boolean tellsApart(AbstractSubscription subscription) {
    Known known = requireNonNull(KNOWN.get(subscription));
    if (!(subscription instanceof DurableTopicSubscription)
        || !BrokerInternals.isWildcard(subscription.getActiveMQDestination())) {
      return true;
    }
    List<Destination> topics = subscription.getDestinations();
    PolicyFeatures policy = RUNTIME.features();
    if (known.uniformUnder == policy && known.uniformTopics == topics.size()) {
      return false;
    }
    int count = topics.size();
    for (Destination topic : topics) {
      QueueSorter alone =
          RUNTIME.newSorter(new MessageLocation(topic.getActiveMQDestination()).address, false);
      alone.setOwner(known.client);
      if (alone.sortOrder().needsSorting()) {
        return true;
      }
    }
    known.uniformTopics = count;
    known.uniformUnder = policy;
    return false;
  }

  /**
   * The subscription's sorted cursor, installed whatever the policy; null if it must keep the
   * broker's. The caller holds its lock.
   */
  static @Nullable SortedCursor takeOver(AbstractSubscription subscription) throws IOException {
    QueueSorter sorter = sorterOf(subscription);
    return sorter == null ? null : sort(subscription, sorter, sorter.sortOrder());
  }

  private static SortedCursor sort(
      AbstractSubscription subscription, QueueSorter sorter, SortOrder order) throws IOException {
    boolean durable = subscription instanceof DurableTopicSubscription;
    PendingMessageCursor own = cursorOf(subscription);
    SortedCursor cursor;
    if (own instanceof SortedCursor) {
      cursor = (SortedCursor) own;
    } else {
      DispatchTrigger.Dispatcher dispatcher = dispatcherOf(subscription);
      cursor =
          new SortedCursor(
              new QueueTraits(
                  sorter,
                  subscription.getActiveMQDestination(),
                  BrokerInternals.brokerOf(subscription),
                  own,
                  subscription),
              (AbstractPendingMessageCursor) own,
              () -> uninstall(subscription),
              BrokerInternals.dispatchTrigger(dispatcher)::wake,
              dispatcher);
      if (durable) {
        KahaDbHooks.needed = true;
        synchronized (BrokerInternals.dispatchLockOf((PrefetchSubscription) subscription)) {
          BrokerInternals.inFlightOf((PrefetchSubscription) subscription)
              .forEach(cursor.buffer::rankOf);
        }
        if (subscription.getConsumerInfo().isRetroactive()
            || subscription.getDestinations().stream().anyMatch(Destination::isAlwaysRetroactive)) {
          cursor.mayHoldRecovered();
        }
      }
      setCursor(subscription, cursor);
    }
    if (!cursor.isSortedFor(order)) {
      cursor.sortFor(order);
    }
    return cursor;
  }

  /**
   * Makes the subscription dispatch. It sorts first, since a pause may have ended and no message
   * may come to say so. A timer keeps this, so it must not keep the subscription.
   */
  private static DispatchTrigger.Dispatcher dispatcherOf(AbstractSubscription subscription) {
    WeakReference<AbstractSubscription> weak = new WeakReference<>(subscription);
    return () -> {
      AbstractSubscription live = weak.get();
      if (live instanceof TopicSubscription) {
        keepSorted(live, cursorOf(live));
        BrokerInternals.dispatchMatched((TopicSubscription) live);
      } else if (live != null) {
        ((DurableTopicSubscription) live).dispatchPending();
      }
      return false;
    };
  }

  private static boolean uninstall(AbstractSubscription subscription) {
    PendingMessageCursor present = cursorOf(subscription);
    if (ScheduledSubscriptions.isScheduled(present)) {
      ((SortedCursor) present).buffer.schedule.wake(); // No gate knows of what it holds.
    }
    synchronized (lockOf(subscription)) {
      PendingMessageCursor cursor = cursorOf(subscription);
      if (cursor instanceof SortedCursor && ((SortedCursor) cursor).retire()) {
        setCursor(subscription, ((SortedCursor) cursor).backlog);
      }
      return !(cursorOf(subscription) instanceof SortedCursor);
    }
  }

  static Object lockOf(AbstractSubscription subscription) {
    return subscription instanceof TopicSubscription
        ? RequiredMembers.read(TOPIC_LOCK, subscription)
        : BrokerInternals.pendingLockOf((PrefetchSubscription) subscription);
  }

  static PendingMessageCursor cursorOf(AbstractSubscription subscription) {
    return subscription instanceof TopicSubscription
        ? ((TopicSubscription) subscription).getMatched()
        : ((DurableTopicSubscription) subscription).getPending();
  }

  private static void setCursor(AbstractSubscription subscription, PendingMessageCursor cursor) {
    if (subscription instanceof TopicSubscription) {
      ((TopicSubscription) subscription).setMatched(cursor);
    } else {
      RequiredMembers.write(DURABLE_CURSOR, subscription, cursor);
    }
  }

  /** Null for a subscription that must stay in order. */
  @SuppressWarnings(
      "ReferenceEquality") // A durable subscription's next consumer brings a new ConsumerInfo.
  private static @Nullable QueueSorter sorterOf(AbstractSubscription subscription)
      throws IOException {
    Known known = KNOWN.get(subscription);
    ConsumerInfo info = subscription.getConsumerInfo();
    if (known == null || known.info != info) {
      QueueSorter sorter = known != null ? known.sorter : newSorter(subscription);
      Client client =
          ClientIdentities.of(subscription.getContext(), info.getConsumerId().getParentId());
      if (sorter != null) {
        sorter.setOwner(client);
      }
      known = KNOWN.put(subscription, known, new Known(info, client, sorter));
    }
    return known.sorter;
  }

  private static @Nullable QueueSorter newSorter(AbstractSubscription subscription)
      throws IOException {
    ActiveMQDestination name = subscription.getActiveMQDestination();
    if (AdvisorySupport.isAdvisoryTopic(name)) {
      return null;
    }
    if (subscription instanceof DurableTopicSubscription
        && !StoreCapabilities.acknowledgesOneByOne(
            BrokerInternals.brokerOf(subscription).getPersistenceAdapter(), name)) {
      LOG.leftAlone(
          "durable store",
          "durable subscriptions are not sorted in a JDBC store or with concurrentStoreAndDispatchTopics,"
              + " since messages could be lost (first seen on "
              + Printable.quoted(name.getPhysicalName())
              + ")");
      return null;
    }
    boolean prioritized =
        subscription.getDestinations().stream().anyMatch(Destination::isPrioritizedMessages);
    QueueSorter sorter =
        RUNTIME.newSorter(
            BrokerInternals.isWildcard(name) ? null : new MessageLocation(name).address,
            prioritized);
    // Only its gate knows when a bridge must take a held message, and the broker discards what a
    // subscriber without room for pending messages does not take at once.
    sorter.allowScheduling(
        !QueueTraits.isBridges(subscription)
            && !(subscription instanceof TopicSubscription
                && ((TopicSubscription) subscription).getMaximumPendingMessages() == 0));
    return sorter;
  }

  private static final class Known {
    final ConsumerInfo info;
    final Client client;
    final @Nullable QueueSorter sorter;
    volatile @Nullable PolicyFeatures uniformUnder;
    volatile int uniformTopics;

    Known(ConsumerInfo info, Client client, @Nullable QueueSorter sorter) {
      this.info = info;
      this.client = client;
      this.sorter = sorter;
    }
  }
}
