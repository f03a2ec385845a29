package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Members;
import sluice.enforcement.Waitlist;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Survey;
import sluice.policy.text.Printable;

/**
 * One survey along a topic subscription. Its sorted cursor does the reading ahead, and gives up the
 * drops.
 */
public final class SubscriptionWalk {
  /** What a survey may have in the heap at once. */
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 32;

  private final AbstractSubscription subscription;
  private final SortedCursor cursor;
  private final Survey<Spot> survey;
  private final Map<?, ?> redelivered;

  private Whereabouts where;

  private long seenBytes;

  private SubscriptionWalk(AbstractSubscription subscription, SortedCursor cursor, Waitlist line) {
    this.subscription = subscription;
    this.cursor = cursor;
    boolean inOrder =
        cursor.line.hasOneBacklog
            && !cursor.sorter().spread().needsSorting()
            && subscription.getDestinations().stream()
                .noneMatch(Destination::isPrioritizedMessages);
    survey = line.survey(inOrder, Internals.isOnline(subscription));
    redelivered =
        subscription instanceof DurableTopicSubscription
            ? (Map<?, ?>) Members.read(subscription, "redeliveredMessages")
            : Collections.emptyMap();
    where = new Whereabouts(subscription.getActiveMQDestination());
  }

  /**
   * The drops, which the subscriber cannot get any more. Each still holds one count of its message.
   */
  public static List<Drop<Spot>> along(AbstractSubscription subscription, Waitlist line)
      throws Exception {
    synchronized (SubscriptionOrderHooks.lockOf(subscription)) {
      int waiting = SubscriptionOrderHooks.cursorOf(subscription).size();
      SortedCursor cursor =
          line.mayDrop() && (waiting > 0 || !Internals.isOnline(subscription))
              ? open(subscription)
              : null;
      if (cursor == null) {
        return line.<Spot>survey(true, Internals.isOnline(subscription))
            .finish(waiting, mayGiveBack(subscription), search -> false);
      }
      synchronized (cursor) {
        return new SubscriptionWalk(subscription, cursor, line).walk();
      }
    }
  }

  private static @Nullable SortedCursor open(AbstractSubscription subscription) throws Exception {
    if (subscription.getDestinations().isEmpty()
        || !(Internals.isOnline(subscription)
            || Internals.brokerOf(subscription).isKeepDurableSubsActive())) {
      return null;
    }
    SortedCursor cursor = SubscriptionOrderHooks.takeOver(subscription);
    if (cursor == null) {
      Log.once(
          "undroppable",
          "this store cannot take single messages from a durable subscription, so none is dropped (first seen on "
              + Printable.quoted(subscription.getActiveMQDestination().getPhysicalName())
              + ")");
    } else if (!Internals.isOnline(subscription) && !cursor.backlog.isStarted()) {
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

  /** Makes drops wait again, ahead of the rest. */
  public static void putBack(AbstractSubscription subscription, List<Drop<Spot>> drops)
      throws Exception {
    synchronized (SubscriptionOrderHooks.lockOf(subscription)) {
      SortedCursor cursor = requireNonNull(SubscriptionOrderHooks.takeOver(subscription));
      for (int i = drops.size() - 1; i >= 0; i--) {
        cursor.addMessageFirst(drops.get(i).message.node);
        drops.get(i).message.node.decrementReferenceCount();
      }
    }
  }

  private List<Drop<Spot>> walk() {
    FrontWalk front = new FrontWalk(cursor, subscription.getActiveMQDestination(), this::load);
    try {
      int seen =
          front.showHead(
              () -> survey.wantsMore() && seenBytes < MOST_BYTES,
              spot -> {
                seenBytes += spot.node.getSize();
                survey.add(spot);
              });
      List<Drop<Spot>> drops =
          survey.finish((long) cursor.size() - seen, mayGiveBack(subscription), front);
      drops.forEach(this::remove);
      return drops;
    } finally {
      front.releaseBorrowed();
    }
  }

  private @Nullable Spot load(Entry entry) {
    MessageReference node = entry.load();
    if (node == null
        || node == QueueMessageReference.NULL_MESSAGE
        || Internals.awaitsPreparedTransaction(subscription, node)) {
      return null;
    }
    where =
        where.orThoseOf(
            node.getMessage(),
            ((Destination) node.getRegionDestination()).getActiveMQDestination());
    boolean fixed =
        entry.rank.isFirst()
            || redelivered.containsKey(node.getMessageId())
            || cursor.line.mustStayInOrder(node);
    // A bridge's far end discards a message that follows a later one of its producer.
    Object standing = cursor.line.keepsProducerOrder(node) ? new Object() : entry.rank.standing();
    return new Spot(node, entry, where.address, standing, fixed);
  }

  private void remove(Drop<Spot> drop) {
    Entry entry = requireNonNull(drop.message.entry);
    Spot heir = drop.heir();
    if (heir != null) {
      cursor.front.swap(entry, requireNonNull(heir.entry));
    }
    cursor.front.handOver(entry);
    redelivered.remove(drop.message.node.getMessageId());
  }
}
