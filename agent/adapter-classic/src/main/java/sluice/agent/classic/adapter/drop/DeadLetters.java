package sluice.agent.classic.adapter.drop;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.broker.region.policy.DeadLetterStrategy;
import org.apache.activemq.broker.region.policy.DiscardingDeadLetterStrategy;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.BrokerSupport;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.policy.text.Printable;

/**
 * The broker's expiry path. With a full store it blocks, or under {@code sendFailIfNoSpace} only
 * logs that the dead-letter queue has refused the message. Both must leave the message where it is.
 */
public final class DeadLetters {
  /** Set while a sweep expires a message on this thread: whether the send has failed. */
  private static final ThreadLocal<@Nullable Boolean> REFUSED = new ThreadLocal<>();

  private DeadLetters() {}

  /** Stands in for the broker's send to a dead-letter queue. */
  public static void resend(
      ConnectionContext context, Message message, ActiveMQDestination queue, Object broker)
      throws Exception {
    try {
      BrokerSupport.resendNoCopy(context, message, queue);
    } catch (Exception refusal) {
      if (REFUSED.get() != null) {
        REFUSED.set(true);
      }
      throw refusal;
    }
  }

  static boolean isStoreFull(BrokerService broker) {
    return broker.isPersistent() && broker.getSystemUsage().getStoreUsage().isFull();
  }

  /** Whether its expiry would write to the store. */
  static boolean wouldKeep(MessageReference node) {
    DeadLetterStrategy strategy =
        ((Destination) node.getRegionDestination()).getDeadLetterStrategy();
    return strategy != null
        && !(strategy instanceof DiscardingDeadLetterStrategy)
        && strategy.isProcessExpired()
        && (node.isPersistent() || strategy.isProcessNonPersistent());
  }

  /**
   * False if there is no room for it. The broker gets a copy that looks expired, since its
   * dead-letter settings ask that, and other subscribers share the original.
   */
  static boolean expire(
      MessageReference node,
      BrokerService broker,
      ConnectionContext context,
      @Nullable Subscription subscription)
      throws Exception {
    if (wouldKeep(node) && isStoreFull(broker)) {
      return false;
    }
    Destination region = (Destination) node.getRegionDestination();
    Message expired = node.getMessage().copy();
    expired.setExpiration(System.currentTimeMillis() - 1);
    REFUSED.set(false);
    try {
      broker.getBroker().messageExpired(context, expired, subscription);
      if (Boolean.TRUE.equals(REFUSED.get())) {
        // Or the strategy would take the next attempt for a duplicate.
        region.getDeadLetterStrategy().rollback(expired);
        return false;
      }
    } finally {
      REFUSED.remove();
    }
    region.getDestinationStatistics().getExpired().increment();
    return true;
  }

  static void reportFull(MessageReference node) {
    Log.once(
        "full dead-letter queue",
        "a dead-letter queue is full, so messages that a policy would expire stay where they are (first seen on "
            + Printable.quoted(((Destination) node.getRegionDestination()).getName())
            + ")");
  }
}
