package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.spi.core.protocol.SessionCallback;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;

/**
 * Hooks that mark as redelivered what a closing OpenWire consumer of a sorted queue has seen. Its
 * client names the last such message. Old releases take every message with a lower id for seen,
 * which holds only in the order of arrival.
 */
@ForReleases(since = "2.16", before = "2.31")
public final class RedeliveryHooks {
  /** The ids that each consumer had seen when it last gave messages back; empty if not known. */
  private static final SideTable<ServerConsumer, Set<Long>> SEEN = new SideTable<>();

  private RedeliveryHooks() {}

  /** The consumer is about to give back all that it has not acknowledged. */
  public static void givingBack(
      ServerConsumerImpl consumer,
      boolean failed,
      boolean acknowledgesFirst,
      @Nullable Transaction transaction) {
    try {
      SortedQueue sorted = SortedQueue.find(consumer.getQueue());
      Object protocol = sorted != null && sorted.wasActive() ? consumer.getProtocolData() : null;
      Object last =
          protocol == null
              ? null
              : OptionalMembers.read(protocol, "info", "getLastDeliveredSequenceId()");
      if (last instanceof Long) {
        SEEN.put(consumer, SEEN.get(consumer), sentUpTo((Long) last, consumer));
      }
    } catch (Throwable fault) {
      LOG.fault("marking redeliveries", fault);
    }
  }

  /** Whether the delivery of a message that is given back counts. */
  public static boolean wasSeen(
      SessionCallback callback,
      ServerConsumer consumer,
      MessageReference reference,
      boolean failed,
      Object self) {
    boolean byId = callback.updateDeliveryCountAfterCancel(consumer, reference, failed);
    try {
      Set<Long> seen = SEEN.get(consumer);
      if (seen == null || seen.isEmpty()) {
        return byId;
      }
      return seen.contains(reference.getMessageID())
          && (byId || !wasRolledBack(consumer, reference));
    } catch (Throwable fault) {
      LOG.fault("marking redeliveries", fault);
      return byId;
    }
  }

  /**
   * Empty if that message has been acknowledged, so that its place among the others is not known.
   */
  private static Set<Long> sentUpTo(long last, ServerConsumerImpl consumer) {
    Set<Long> ids = new HashSet<>();
    for (MessageReference sent : consumer.getDeliveringMessages()) {
      ids.add(sent.getMessageID());
      if (sent.getMessageID() == last) {
        return ids;
      }
    }
    return Collections.emptySet();
  }

  /** A rollback has counted that delivery already. */
  private static boolean wasRolledBack(ServerConsumer consumer, MessageReference reference) {
    Object rolledBack = OptionalMembers.read(consumer.getProtocolData(), "rolledbackMessageRefs");
    return rolledBack instanceof Collection && ((Collection<?>) rolledBack).contains(reference);
  }
}
