package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Collection;
import java.util.Collections;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.Topic;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * A hook that expires the messages of a durable wildcard subscription outside that subscription's
 * locks.
 *
 * <p>An expiry sends an advisory, which needs the broker's lock on its topics. Whoever creates a
 * topic holds that lock, and needs the lock of each durable subscription that matches. The two
 * would stop every topic for good, and pacing makes messages wait until they expire. So another
 * thread does the expiry. The subscription waits for it, since a JDBC store needs its
 * acknowledgements in order.
 */
public final class WildcardExpiryHooks {
  private static final SideTable<Subscription, Expiries> EXPIRIES = new SideTable<>();

  private WildcardExpiryHooks() {}

  /**
   * Returns true if the expiry has been put off, because this thread holds a lock of such a
   * subscription.
   *
   * @param subscription null if the cursor of some subscription has found the message
   */
  public static boolean putsOff(
      Topic topic,
      ConnectionContext context,
      @Nullable Subscription subscription,
      MessageReference message) {
    boolean isQueued = false;
    try {
      PrefetchSubscription locked =
          RUNTIME.features().gatesConsumers() ? lockedWildcard(topic, subscription) : null;
      if (locked != null) {
        Expiries expiries = expiriesOf(locked);
        expiries.add(message, () -> topic.messageExpired(context, subscription, message));
        isQueued = true;
        expiries.trigger.wake();
      }
    } catch (Throwable fault) {
      LOG.fault("expiring a message", fault);
    }
    return isQueued;
  }

  /** Whether the subscription must wait for an expiry. A dispatch follows that. */
  static boolean awaitsExpiry(Subscription subscription) {
    Expiries expiries = isDurableWildcard(subscription) ? EXPIRIES.get(subscription) : null;
    return expiries != null && !expiries.due.isEmpty();
  }

  private static @Nullable PrefetchSubscription lockedWildcard(
      Topic topic, @Nullable Subscription known) {
    Collection<? extends Subscription> candidates =
        known != null ? Collections.singleton(known) : topic.getDurableTopicSubs().values();
    for (Subscription each : candidates) {
      if (isDurableWildcard(each) && holdsLockOf((PrefetchSubscription) each)) {
        return (PrefetchSubscription) each;
      }
    }
    return null;
  }

  private static boolean holdsLockOf(PrefetchSubscription subscription) {
    return Thread.holdsLock(BrokerInternals.pendingLockOf(subscription))
        || Thread.holdsLock(BrokerInternals.dispatchLockOf(subscription));
  }

  private static boolean isDurableWildcard(Subscription subscription) {
    ActiveMQDestination name =
        subscription instanceof DurableTopicSubscription
            ? subscription.getActiveMQDestination()
            : null;
    return name != null && BrokerInternals.isWildcard(name);
  }

  private static Expiries expiriesOf(PrefetchSubscription subscription) {
    Expiries known = EXPIRIES.get(subscription);
    return known != null ? known : EXPIRIES.put(subscription, null, new Expiries(subscription));
  }

  /** The expiries of one subscription that have been put off. */
  private static final class Expiries {
    /** Each stays here until it is done. */
    final Queue<Runnable> due = new ConcurrentLinkedQueue<>();

    private final WeakReference<PrefetchSubscription> subscription;
    final DispatchTrigger trigger = BrokerInternals.dispatchTrigger(this::expireAndDispatch);

    Expiries(PrefetchSubscription subscription) {
      this.subscription = new WeakReference<>(subscription);
    }

    void add(MessageReference message, Runnable expiry) {
      message.incrementReferenceCount();
      due.add(
          () -> {
            try {
              expiry.run();
            } finally {
              message.decrementReferenceCount();
            }
          });
    }

    private boolean expireAndDispatch() throws IOException {
      Runnable expiry = due.peek();
      PrefetchSubscription live = subscription.get();
      if (expiry != null && live != null) {
        try {
          expiry.run();
        } finally {
          due.remove();
          if (!due.isEmpty()) {
            trigger.wake();
          }
          live.dispatchPending();
        }
      }
      return false;
    }
  }
}
