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
      if (nextChunk > 0 && available <= 0 && Internals.ENFORCER.snapshot().sorts) {
        CreditLoan.offer(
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

  /** A client without a window takes its credit back when it has waited in vain. */
  public static void resetCredits(AtomicInteger credits, int value, ServerConsumerImpl consumer) {
    try {
      CreditLoan.of(consumer).reset(credits, value);
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      credits.set(value);
    }
  }

  /** The chunk that was admitted may be shorter than the broker's own. */
  public static long chunkLength(long remaining, long usual, Object deliverer) {
    long length = Math.min(remaining, usual);
    try {
      Outlet outlet = Outlets.find(Internals.consumerOf(deliverer));
      long admitted = outlet == null ? length : Math.min(length, outlet.longestChunk());
      if (admitted == remaining) {
        CreditLoan.callIn(Internals.consumerOf(deliverer));
      }
      return admitted;
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      return length;
    }
  }
}
