package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.ActiveMQDestination;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.DispatchTrigger;

/**
 * A hook that expires the messages of a durable wildcard subscription outside that subscription's
 * lock.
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

  /** Stands for the expiry of a message that a dispatch has just taken from the cursor. */
  public static void expireOutsideLock(
      Destination topic,
      ConnectionContext context,
      Subscription same,
      MessageReference message,
      PrefetchSubscription subscription) {
    try {
      if (isAtRisk(subscription)) {
        expiriesOf(subscription)
            .add(message, () -> topic.messageExpired(context, subscription, message));
        return;
      }
    } catch (Throwable fault) {
      LOG.fault("expiring a message", fault);
    }
    topic.messageExpired(context, subscription, message);
  }

  /** Whether the subscription must wait for an expiry. A dispatch follows that. */
  static boolean awaitsExpiry(AbstractSubscription subscription) {
    Expiries expiries = isAtRisk(subscription) ? EXPIRIES.get(subscription) : null;
    return expiries != null && !expiries.due.isEmpty();
  }

  private static boolean isAtRisk(AbstractSubscription subscription) {
    if (!(subscription instanceof DurableTopicSubscription)) {
      return false;
    }
    ActiveMQDestination name = subscription.getActiveMQDestination();
    return (name.isPattern() || name.isComposite()) && RUNTIME.features().gatesConsumers();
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
    private final DispatchTrigger trigger =
        BrokerInternals.dispatchTrigger(this::expireAndDispatch);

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
      trigger.wake();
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
