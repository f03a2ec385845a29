package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.QueueInspector;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.Settlement;

/**
 * Hooks that report how each delivery ends. The broker settles a message in its queue, after any
 * commit, so one record serves all of a queue's consumers.
 */
public final class SettlementHooks {
  private static final SideTable<Queue, Deliveries> ALL =
      new SideTable<>(gone -> gone.takeAll().settle(Settlement.FAILED));

  private SettlementHooks() {}

  /** Null for a non-destructive queue, in which nothing is ever settled. */
  static @Nullable Deliveries deliveriesOf(Queue queue) {
    if (queue.isNonDestructive()) {
      return null;
    }
    Deliveries known = ALL.get(queue);
    return known != null ? known : ALL.put(queue, null, RUNTIME.newDeliveries());
  }

  /** Every way out of a queue ends here. */
  public static void acknowledged(
      QueueImpl queue, MessageReference reference, AckReason reason, boolean delivering) {
    acknowledged(queue, reference, reason);
  }

  /** The same before 2.24. */
  public static void acknowledged(QueueImpl queue, MessageReference reference, AckReason reason) {
    try {
      if (RUNTIME.isDiagnosing()) {
        QueueInspector.offer(BrokerInternals.serverOf(queue));
      }
    } catch (Throwable fault) {
      LOG.fault("diagnosing", fault);
    }
    settle(
        reference,
        reason == AckReason.EXPIRED
            ? Settlement.EXPIRED
            : reason == AckReason.KILLED ? Settlement.FAILED : Settlement.ACKNOWLEDGED);
  }

  /** The broker decides whether a message that was given back may be delivered again. */
  public static void redelivering(
      QueueImpl queue, MessageReference reference, long timeBase, boolean ignoresDelay) {
    try {
      Deliveries deliveries = RUNTIME.tracksDeliveries() ? ALL.get(reference.getQueue()) : null;
      int count = reference.getDeliveryCount();
      if (deliveries != null
          && deliveries.fail(reference.getMessageID(), count, isLast(queue, count))) {
        // The first failure stays, since it marks the message as redelivered.
        reference.setDeliveryCount(Math.max(1, count - 1));
      }
    } catch (Throwable fault) {
      LOG.fault("settling", fault);
    }
  }

  private static boolean isLast(QueueImpl queue, int deliveries) {
    int most =
        BrokerInternals.serverOf(queue)
            .getAddressSettingsRepository()
            .getMatch(queue.getAddress().toString())
            .getMaxDeliveryAttempts();
    return most > 0 && deliveries >= most;
  }

  /** A message goes back into its queue, after any redelivery delay of the broker's. */
  public static void returning(QueueImpl queue, MessageReference reference) {
    settle(reference, Settlement.FAILED);
  }

  private static void settle(MessageReference reference, Settlement outcome) {
    try {
      Deliveries deliveries = RUNTIME.tracksDeliveries() ? ALL.get(reference.getQueue()) : null;
      if (deliveries != null) {
        deliveries.take(reference.getMessageID()).settle(outcome);
      }
    } catch (Throwable fault) {
      RUNTIME.settlementFault(fault);
    }
  }
}
