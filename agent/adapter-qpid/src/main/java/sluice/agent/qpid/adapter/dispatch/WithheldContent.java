package sluice.agent.qpid.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static sluice.agent.qpid.adapter.RuntimeAccess.AGENT;
import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import org.apache.qpid.server.queue.QueueConsumer;
import org.apache.qpid.server.queue.QueueEntry;

/**
 * Keeps a message in its queue if a policy removes content from it for this consumer, since this
 * adapter cannot shape. That also holds after a fault, and while every gate is open.
 */
final class WithheldContent {
  /** How soon a consumer that was refused tries again, in case the policy has changed. */
  static final long RETRY_MILLIS = 200;

  private WithheldContent() {}

  static boolean keeps(QueueConsumer<?, ?> consumer, QueueEntry entry) {
    try {
      return RUNTIME.contentRemoval().isNeeded()
          && requireNonNull(GatedConsumers.toAsk(consumer)).withholds(entry);
    } catch (Throwable fault) {
      if (!entry.isDeleted()) {
        LOG.fault("finding content to remove, which keeps the message in its queue", fault);
      }
      GatedConsumer gated = GatedConsumers.find(consumer);
      if (gated != null) {
        gated.noteWithheld();
      } else {
        AGENT.after(RETRY_MILLIS, consumer::notifyWork);
      }
      return true;
    }
  }
}
