package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.util.List;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.host.Printable;

/**
 * Scans a topic subscription from its head and takes out the messages that its drop rules select.
 * It reads ahead and removes through the subscription's sorted cursor.
 */
public final class SubscriptionDropScan {
  /** What a scan may have in the heap at once. */
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 32;

  private final AbstractSubscription subscription;
  private final SortedCursor cursor;
  private final DropScan<QueuedMessage> scan;

  private MessageLocation where;

  private long seenBytes;

  private SubscriptionDropScan(
      AbstractSubscription subscription, SortedCursor cursor, DropController controller) {
    this.subscription = subscription;
    this.cursor = cursor;
    boolean inOrder =
        cursor.traits.hasOneBacklog
            && !cursor.sorter().sortOrder().changesOrder()
            && subscription.getDestinations().stream()
                .noneMatch(Destination::isPrioritizedMessages);
    scan = controller.dropScan(inOrder, BrokerInternals.isOnline(subscription));

    where = new MessageLocation(subscription.getActiveMQDestination());
  }

  /**
   * Scans the subscription and returns the drops, which the subscriber cannot get any more. Each
   * still holds one reference count of its message.
   */
  public static List<Drop<QueuedMessage>> selectDrops(
      AbstractSubscription subscription, DropController controller) throws Exception {
    synchronized (SubscriptionOrderHooks.lockOf(subscription)) {
      int waiting = SubscriptionOrderHooks.cursorOf(subscription).size();
      SortedCursor cursor =
          controller.mayDrop() && (waiting > 0 || !BrokerInternals.isOnline(subscription))
              ? open(subscription)
              : null;
      if (cursor == null) {
        return controller
            .<QueuedMessage>dropScan(true, BrokerInternals.isOnline(subscription))
            .finish(waiting, mayGiveBack(subscription), search -> false);
      }
      synchronized (cursor) {
        return new SubscriptionDropScan(subscription, cursor, controller).run();
      }
    }
  }

  private static @Nullable SortedCursor open(AbstractSubscription subscription) throws Exception {
    if (subscription.getDestinations().isEmpty()
        || !(BrokerInternals.isOnline(subscription)
            || BrokerInternals.brokerOf(subscription).isKeepDurableSubsActive())) {
      return null;
    }
    SortedCursor cursor = SubscriptionOrderHooks.takeOver(subscription);
    if (cursor == null) {
      LOG.once(
          "undroppable",
          "this store cannot take single messages from a durable subscription, so none is dropped (first seen on "
              + Printable.quoted(subscription.getActiveMQDestination().getPhysicalName())
              + ")");
    } else if (!BrokerInternals.isOnline(subscription) && !cursor.backlog.isStarted()) {
      // After a restart the broker would do this when the subscriber first comes back.
      PrefetchSubscription durable = (PrefetchSubscription) subscription;
      cursor.setMemoryUsageHighWaterMark(durable.getCursorMemoryHighWaterMark());
      cursor.setMaxAuditDepth(durable.getMaxAuditDepth());
      cursor.setMaxProducersToAudit(durable.getMaxProducersToAudit());
      cursor.start();
    }
    return cursor;
  }

  private static boolean mayGiveBack(AbstractSubscription subscription) {
    return subscription instanceof DurableTopicSubscription && subscription.getInFlightSize() > 0;
  }

  /** Puts drops back in the subscription, ahead of the rest. */
  public static void putBack(AbstractSubscription subscription, List<Drop<QueuedMessage>> drops)
      throws Exception {
    synchronized (SubscriptionOrderHooks.lockOf(subscription)) {
      SortedCursor cursor = requireNonNull(SubscriptionOrderHooks.takeOver(subscription));
      for (int i = drops.size() - 1; i >= 0; i--) {
        cursor.addMessageFirst(drops.get(i).message.node);
        drops.get(i).message.node.decrementReferenceCount();
      }
    }
  }

  private List<Drop<QueuedMessage>> run() {
    SortedBufferScan bufferScan =
        new SortedBufferScan(cursor, subscription.getActiveMQDestination(), this::load);
    try {
      int seen =
          bufferScan.showHead(
              () -> scan.wantsMore() && seenBytes < MOST_BYTES,
              queued -> {
                seenBytes += queued.node.getSize();
                scan.add(queued);
              });
      List<Drop<QueuedMessage>> drops =
          scan.finish((long) cursor.size() - seen, mayGiveBack(subscription), bufferScan);
      drops.forEach(this::remove);
      return drops;
    } finally {
      bufferScan.releaseBorrowed();
    }
  }

  private @Nullable QueuedMessage load(SortedEntry entry) {
    MessageReference node = entry.load();
    if (node == null
        || node == QueueMessageReference.NULL_MESSAGE
        || BrokerInternals.awaitsPreparedTransaction(subscription, node)) {
      return null;
    }
    where =
        where.locate(
            node.getMessage(),
            ((Destination) node.getRegionDestination()).getActiveMQDestination());
    boolean fixed =
        entry.rank.isFirst()
            || cursor.traits.redeliveries.containsKey(node.getMessageId())
            || cursor.traits.mustStayInOrder(node);
    // A bridge's far end discards a message that follows a later one of its producer.
    Object standing = cursor.traits.keepsProducerOrder(node) ? new Object() : entry.rank.standing();
    return new QueuedMessage(node, entry, where.address, standing, fixed);
  }

  private void remove(Drop<QueuedMessage> drop) {
    SortedEntry entry = requireNonNull(drop.message.entry);
    QueuedMessage successor = drop.successor();
    if (successor != null) {
      cursor.buffer.swap(entry, requireNonNull(successor.entry));
      cursor.buffer.schedule.moveUp(successor.entry, entry);
    }
    cursor.buffer.handOver(entry);
    cursor.traits.redeliveries.remove(drop.message.node.getMessageId());
  }
}
