package sluice.agent.qpid.adapter.dispatch;

import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;

import org.apache.qpid.server.message.MessageContainer;
import org.apache.qpid.server.message.MessageInstanceConsumer;
import org.apache.qpid.server.queue.QueueConsumer;
import org.apache.qpid.server.queue.QueueEntry;
import org.jspecify.annotations.Nullable;

/**
 * Hooks that decide whether a consumer may take its next message now. A refused one looks as if it
 * lacked credit for that message, which stays in its place for any consumer to take.
 */
public final class GateHooks {
  private GateHooks() {}

  /** Surrounds one attempt to take a message, and sees how it ends. */
  public static @Nullable MessageContainer pull(
      MessageInstanceConsumer<?> consumer, Object target) {
    GatedConsumer gated = null;
    try {
      gated = GatedConsumers.toAsk(consumer);
      if (gated != null) {
        gated.pullStarts();
      }
    } catch (Throwable fault) {
      LOG.fault("noting a consumer", fault);
    }
    MessageContainer taken = null;
    try {
      taken = consumer.pullMessage();
      return taken;
    } finally {
      try {
        if (gated != null) {
          gated.pullEnded(
              (QueueConsumer<?, ?>) consumer, taken == null ? null : taken.getMessageInstance());
        }
      } catch (Throwable fault) {
        LOG.fault("a consumer's gate", fault);
      }
    }
  }

  /** The gate is asked before the credit is taken, since not every protocol can give that back. */
  public static boolean allocateIfAdmitted(
      QueueConsumer<?, ?> consumer, QueueEntry entry, Object queue) {
    return admits(consumer, entry) && consumer.allocateCredit(entry);
  }

  private static boolean admits(QueueConsumer<?, ?> consumer, QueueEntry entry) {
    if (WithheldContent.keeps(consumer, entry)) {
      return false;
    }
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      return gated == null || gated.admits(consumer, entry);
    } catch (Throwable fault) {
      // A message that has just expired or been deleted cannot be read, and will not be sent.
      if (!entry.isDeleted()) {
        LOG.fault("a consumer's gate", fault);
      }
      return true;
    }
  }
}
