package sluice.agent.artemis.adapter.dispatch;

import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.runtime.Log;

/**
 * A large message goes to a CORE client in chunks. Each waits its turn, so others can get in
 * between.
 */
public final class LargeMessageHooks {
  private LargeMessageHooks() {}

  /** A refused chunk looks like a lack of credit, after which a prompt resumes the message. */
  public static int creditsIfAdmitted(AtomicInteger credits, Object deliverer) {
    int available = credits.get();
    try {
      Outlet outlet = Outlets.find(Internals.consumerOf(deliverer));
      long nextChunk = outlet == null ? 0 : Internals.nextChunkBytes(deliverer);
      if (outlet != null
          && nextChunk > 0
          && available <= 0
          && Internals.ENFORCER.snapshot().sorts) {
        outlet.loan.offer(
            Internals.consumerOf(deliverer), Internals.referenceOf(deliverer), credits);
        available = credits.get();
      }
      return outlet == null
              || nextChunk == 0
              || available <= 0
              || outlet.admitsChunk(Internals.referenceOf(deliverer), nextChunk)
          ? available
          : 0;
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      return available;
    }
  }

  public static void receivingCredits(ServerConsumerImpl consumer, int credits) {
    try {
      Outlet outlet = Outlets.find(consumer);
      if (outlet != null) {
        outlet.loan.received(credits);
      }
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
    }
  }

  /** The message has been sent, or is given up. */
  public static void finishing(Object deliverer) {
    try {
      Outlet outlet = Outlets.find(Internals.consumerOf(deliverer));
      if (outlet != null) {
        outlet.loan.callIn();
      }
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
    }
  }

  /** The chunk that was admitted may be shorter than the broker's own. */
  public static long chunkLength(long remaining, long usual, Object deliverer) {
    long length = Math.min(remaining, usual);
    try {
      Outlet outlet = Outlets.find(Internals.consumerOf(deliverer));
      return outlet == null ? length : Math.min(length, outlet.longestChunk());
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      return length;
    }
  }
}
