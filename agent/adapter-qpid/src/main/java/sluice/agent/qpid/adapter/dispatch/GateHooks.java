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
        LOG.fault("pacing a consumer", fault);
      }
    }
  }

  /** The gate is asked before the credit is taken, since not every protocol can give that back. */
  public static boolean allocateIfAdmitted(
      QueueConsumer<?, ?> consumer, QueueEntry entry, Object queue) {
    if (WithheldContent.keeps(consumer, entry)) {
      return false;
    }
    GatedConsumer gated = null;
    boolean wasAdmitted = false;
    try {
      gated = GatedConsumers.find(consumer);
      // Or each attempt would be charged, while a consumer has too few bytes of credit.
      wasAdmitted = gated != null && gated.lackedCreditFor(entry);
      if (gated != null && !wasAdmitted && !gated.admits(consumer, entry)) {
        return false;
      }
    } catch (Throwable fault) {
      reportUnlessDeleted(entry, fault);
    }
    boolean hasCredit = consumer.allocateCredit(entry);
    try {
      if (gated != null && !hasCredit) {
        gated.noteLackOfCredit(entry);
      } else if (gated != null && wasAdmitted) {
        gated.pass(entry);
      }
    } catch (Throwable fault) {
      reportUnlessDeleted(entry, fault);
    }
    return hasCredit;
  }

  /** A message that has just expired or been deleted cannot be read, and will not be sent. */
  private static void reportUnlessDeleted(QueueEntry entry, Throwable fault) {
    if (!entry.isDeleted()) {
      LOG.fault("pacing a consumer", fault);
    }
  }
}
