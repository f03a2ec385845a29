package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.PrefetchSubscription;
import org.apache.activemq.command.MessageDispatch;
import org.apache.activemq.command.MessagePull;
import sluice.agent.classic.adapter.order.SubscriptionOrderHooks;

/**
 * Hooks for consumers with prefetch 0, which ask for each message and block until the broker
 * answers.
 */
public final class PullHooks {
  private static final long NO_WAIT = -1;
  private static final long NO_WAIT_GRACE_MILLIS = 1000;

  private PullHooks() {}

  public static void pulling(
      AbstractSubscription subscription, ConnectionContext context, MessagePull pull) {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (gated != null) {
        gated.refusedSincePull = false;
        gated.drains = pull.isAlwaysSignalDone();
        if (!pull.isAlwaysSignalDone()) {
          gated.pulls = true;
        } else if (gated.waitsForRoom()) {
          gated.managed.ranDry(); // An AMQP drain.
        }
      }
    } catch (Throwable fault) {
      LOG.fault("a pull", fault);
    }
  }

  /**
   * The pull's timeout. A held message must not look like an empty queue, so {@code receiveNoWait}
   * waits a little for it.
   */
  public static long timeout(MessagePull pull, AbstractSubscription subscription) {
    // An AMQP drain is always answered at its timeout, so a longer one would only delay it.
    if (pull.getTimeout() == NO_WAIT && !pull.isAlwaysSignalDone() && wasRefused(subscription)) {
      pull.setTimeout(NO_WAIT_GRACE_MILLIS);
    }
    return pull.getTimeout();
  }

  /**
   * Answers a pull that found no message. The broker queues that answer like a message; where it
   * could get stuck there, it is sent directly.
   */
  public static void replyEmpty(
      PrefetchSubscription subscription, MessageReference empty, PrefetchSubscription self)
      throws Exception {

    if (!couldBeStuck(subscription)) {
      subscription.add(empty);
      return;
    }
    subscription.getPrefetchExtension().set(0);
    if (subscription instanceof DurableTopicSubscription
        && !((DurableTopicSubscription) subscription).isActive()) {
      return;
    }
    MessageDispatch nothing = new MessageDispatch();
    nothing.setConsumerId(subscription.getConsumerInfo().getConsumerId());
    subscription.getContext().getConnection().dispatchAsync(nothing);
  }

  /**
   * Whether a queued empty answer might not reach the consumer. In a durable subscription it waits
   * behind held messages, or stays for the next consumer. And a wake can take the one credit that
   * the broker gives it, which leaves an AMQP drain unanswered.
   */
  private static boolean couldBeStuck(PrefetchSubscription subscription) {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (subscription instanceof DurableTopicSubscription) {
        return gated != null || SubscriptionOrderHooks.isSortedDurable(subscription);
      }
      return gated != null && gated.drains && !subscription.isBrowser();
    } catch (Throwable fault) {
      LOG.fault("a pull", fault);
      return !subscription.isBrowser(); // Only a browser's answer must follow its messages.
    }
  }

  private static boolean wasRefused(AbstractSubscription subscription) {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      return gated != null && (gated.refusedSincePull || gated.waitsForScheduler());
    } catch (Throwable fault) {
      LOG.fault("a pull", fault);
      return false;
    }
  }
}
