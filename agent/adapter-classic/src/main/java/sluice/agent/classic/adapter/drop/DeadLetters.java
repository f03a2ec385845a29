package sluice.agent.classic.adapter.drop;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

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
import sluice.spi.host.Printable;

/**
 * Expires messages through the broker, and detects when there is no room for the dead letter. With
 * a full store the broker would block, or under {@code sendFailIfNoSpace} only log that the
 * dead-letter queue has refused the message. In both cases the message must stay where it is.
 */
public final class DeadLetters {
  /** Set while a drop scan expires a message on this thread: whether the send has failed. */
  private static final ThreadLocal<@Nullable Boolean> REFUSED = new ThreadLocal<>();

  private DeadLetters() {}

  /** Replaces the broker's send to a dead-letter queue, to note a failure. */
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

  /** Whether expiring the message would write a dead letter to the store. */
  static boolean wouldKeep(MessageReference node) {
    DeadLetterStrategy strategy =
        ((Destination) node.getRegionDestination()).getDeadLetterStrategy();
    return strategy != null
        && !(strategy instanceof DiscardingDeadLetterStrategy)
        && strategy.isProcessExpired()
        && (node.isPersistent() || strategy.isProcessNonPersistent());
  }

  /**
   * Expires the message; false if there is no room for the dead letter. The broker gets a copy that
   * looks expired, since its dead-letter settings check for that, and other subscribers share the
   * original.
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
    LOG.once(
        "full dead-letter queue",
        "a dead-letter queue is full, so messages that a policy would expire stay where they are (first seen on "
            + Printable.quoted(((Destination) node.getRegionDestination()).getName())
            + ")");
  }
}
