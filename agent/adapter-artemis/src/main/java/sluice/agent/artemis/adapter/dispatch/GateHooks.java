package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.client.impl.ClientSessionInternal;
import org.apache.activemq.artemis.core.filter.Filter;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.spi.core.protocol.SessionCallback;
import org.apache.activemq.artemis.spi.core.remoting.ReadyListener;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.order.SkippedGroups;

/**
 * Hooks that decide whether the broker may send a message to a consumer or bridge now. A refused
 * one looks as if its socket were full: it answers BUSY, and the queue keeps the message, offers it
 * to others, and later offers it here again.
 *
 * <p>The checks that the broker makes after this point are made here first, so that a message is
 * not charged and then left unsent.
 */
public final class GateHooks {
  private GateHooks() {}

  public static boolean consumerMaySend(
      SessionCallback callback,
      ReadyListener listener,
      Object protocolContext,
      ServerConsumerImpl consumer,
      MessageReference reference) {
    if (!callback.isWritable(listener, protocolContext)) {
      return false;
    }
    try {
      GatedConsumer gated = GatedConsumers.toAsk(consumer);
      if (gated == null || !BrokerInternals.isReady(consumer)) {
        return true;
      }
      Message message = reference.getMessage();
      Filter filter = consumer.getFilter();
      if (!message.acceptsConsumer(consumer.sequentialID())) {
        return true;
      }
      boolean takes = !consumer.isBrowseOnly();
      if (filter != null && !filter.match(message)) {
        if (takes) {
          SkippedGroups.note(consumer.getQueue(), reference);
        }
        return true;
      }
      if (takes && SkippedGroups.wouldPass(consumer.getQueue(), reference, filter)) {
        SkippedGroups.offerAgain(consumer.getQueue(), gated.isHeld());
        return false;
      }
      return gated.admits(
          reference, message.isLargeMessage() && BrokerInternals.sendsInChunks(consumer, message));
    } catch (Throwable fault) {
      LOG.fault("pacing a consumer", fault);
      return true;
    }
  }

  public static boolean bridgeMaySend(
      ClientSessionInternal session,
      ReadyListener listener,
      BridgeImpl bridge,
      MessageReference reference) {
    if (!session.isWritable(listener)) {
      return false;
    }
    try {
      GatedConsumer gated = GatedConsumers.toAsk(bridge);
      return gated == null || !BrokerInternals.isReady(bridge) || gated.admits(reference, false);
    } catch (Throwable fault) {
      LOG.fault("pacing a bridge", fault);
      return true;
    }
  }
}
