package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.command.MessageAck;
import sluice.agent.classic.adapter.Bridges;

/** Hooks that note when a consumer subscribes, acknowledges and closes. */
public final class ConsumerHooks {
  private ConsumerHooks() {}

  /** Sets a consumer up now, so that its first message does not pay for that. */
  public static void subscribing(
      AbstractSubscription subscription, ConnectionContext context, Destination destination) {
    try {
      if (destination instanceof Queue && Bridges.owns(subscription)) {
        BridgedSource.of(subscription, destination);
      }
      GatedConsumer gated =
          subscription instanceof DurableTopicSubscription
              ? null
              : GatedConsumer.toAsk(subscription);
      if (gated != null) {
        gated.prepare(subscription, destination);
      }
    } catch (Throwable fault) {
      LOG.fault("noting a consumer", fault);
    }
  }

  /**
   * Frees room in the consumer's window. No wake is needed, since the broker dispatches again once
   * it has dealt with the acknowledgement.
   */
  public static void acknowledging(
      AbstractSubscription subscription, ConnectionContext context, MessageAck ack) {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (gated != null
          && gated.managed.hasWindow()
          && !ack.isRedeliveredAck()
          && (!ack.isDeliveredAck() || GatedMessage.countsDeliveries(subscription))) {
        gated.managed.consumed(ack.isIndividualAck() ? 1 : Math.max(1, ack.getMessageCount()));
      }
    } catch (Throwable fault) {
      LOG.fault("a consumer's window", fault);
    }
  }

  public static void closing(AbstractSubscription subscription) {
    try {
      GatedConsumer gated = GatedConsumer.find(subscription);
      if (gated != null) {
        gated.close();
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }
}
