package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.artemis.adapter.BrokerInternals;

/**
 * Hooks that gate each chunk of a large message on its way to a CORE client, so that other messages
 * can go in between.
 */
public final class LargeMessageHooks {
  private LargeMessageHooks() {}

  /**
   * A refused chunk looks like a lack of credit, after which {@code promptDelivery} resumes the
   * message.
   */
  public static int creditsIfAdmitted(AtomicInteger credits, Object deliverer) {
    int available = credits.get();
    try {
      GatedConsumer gated = GatedConsumers.find(BrokerInternals.consumerOf(deliverer));
      long nextChunk = gated == null ? 0 : BrokerInternals.nextChunkBytes(deliverer);
      if (gated != null && nextChunk > 0 && available <= 0 && RUNTIME.features().sorts()) {
        gated.loan.offer(
            BrokerInternals.consumerOf(deliverer), BrokerInternals.referenceOf(deliverer), credits);
        available = credits.get();
      }
      return gated == null
              || nextChunk == 0
              || available <= 0
              || gated.admitsChunk(BrokerInternals.referenceOf(deliverer), nextChunk)
          ? available
          : 0;
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
      return available;
    }
  }

  public static void receivingCredits(ServerConsumerImpl consumer, int credits) {
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        gated.loan.received(credits);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
    }
  }

  /** Takes back any lent credit once the message has been sent or abandoned. */
  public static void finishing(Object deliverer) {
    try {
      GatedConsumer gated = GatedConsumers.find(BrokerInternals.consumerOf(deliverer));
      if (gated != null) {
        gated.loan.reclaim();
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
    }
  }

  /** The chunk that was admitted may be shorter than the broker's own. */
  public static long chunkLength(long remaining, long usual, Object deliverer) {
    long length = Math.min(remaining, usual);
    try {
      GatedConsumer gated = GatedConsumers.find(BrokerInternals.consumerOf(deliverer));
      return gated == null ? length : Math.min(length, gated.longestChunk());
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
      return length;
    }
  }
}
