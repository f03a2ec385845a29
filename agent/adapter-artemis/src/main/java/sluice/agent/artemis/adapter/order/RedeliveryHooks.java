package sluice.agent.artemis.adapter.order;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.apache.activemq.artemis.spi.core.protocol.SessionCallback;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.order.SeenMessages;

/**
 * Hooks that mark as redelivered what a closing OpenWire consumer of a sorted queue has seen. Old
 * releases go by the messages' ids, so {@link SeenMessages} decides instead.
 */
@ForReleases(since = "2.16", before = "2.31")
public final class RedeliveryHooks {
  private static final SideTable<ServerConsumer, Reader> READERS = new SideTable<>();

  private RedeliveryHooks() {}

  /**
   * Stands for the broker's test of whether a message is the first, or the last, of those that an
   * OpenWire consumer acknowledges. It tries them in the order in which they were sent.
   */
  @SuppressWarnings("ReferenceEquality")
  public static Object isBoundary(
      Function<Object, Object> test,
      Object reference,
      ServerConsumerImpl consumer,
      boolean removes,
      Function<?, ?> isFirst,
      Function<?, ?> isLast) {
    Object matches = test.apply(reference);
    try {
      if (removes && isSorted(consumer)) {
        SeenMessages seen = readerOf(consumer).seen;
        long id = ((MessageReference) reference).getMessageID();
        synchronized (seen) {
          if (test == isLast) {
            seen.acknowledged(id);
          } else if (Boolean.FALSE.equals(matches)) {
            seen.passedOver(id);
          }
        }
      }
    } catch (Throwable fault) {
      LOG.fault("marking redeliveries", fault);
    }
    return matches;
  }

  /** The consumer is about to give back all that it has not acknowledged. */
  public static void givingBack(
      ServerConsumerImpl consumer,
      boolean failed,
      boolean acknowledgesFirst,
      @Nullable Transaction transaction) {
    try {
      Object protocol = isSorted(consumer) ? consumer.getProtocolData() : null;
      Object last =
          protocol == null
              ? null
              : OptionalMembers.read(protocol, "info", "getLastDeliveredSequenceId()");
      // Other values say that the consumer saw none, or that this is not known.
      if (last instanceof Long && (Long) last > 0) {
        List<Long> sent =
            consumer.getDeliveringMessages().stream()
                .map(MessageReference::getMessageID)
                .collect(Collectors.toList());
        Reader reader = readerOf(consumer);
        synchronized (reader.seen) {
          reader.seenAtClose = reader.seen.among(sent, (Long) last);
        }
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
      Reader reader = READERS.get(consumer);
      Set<Long> seen = reader == null ? null : reader.seenAtClose;
      return seen == null
          ? byId
          : seen.contains(reference.getMessageID())
              && (byId || !wasRolledBack(consumer, reference));
    } catch (Throwable fault) {
      LOG.fault("marking redeliveries", fault);
      return byId;
    }
  }

  private static boolean isSorted(ServerConsumerImpl consumer) {
    SortedQueue sorted = SortedQueue.find(consumer.getQueue());
    return sorted != null && sorted.wasActive();
  }

  private static Reader readerOf(ServerConsumer consumer) {
    Reader known = READERS.get(consumer);
    return known != null ? known : READERS.put(consumer, null, new Reader());
  }

  /** A rollback has counted that delivery already. */
  private static boolean wasRolledBack(ServerConsumer consumer, MessageReference reference) {
    Object rolledBack = OptionalMembers.read(consumer.getProtocolData(), "rolledbackMessageRefs");
    return rolledBack instanceof Collection && ((Collection<?>) rolledBack).contains(reference);
  }

  /** What one consumer has seen of the messages that it was sent. */
  private static final class Reader {
    /** Guarded by itself. */
    final SeenMessages seen = new SeenMessages();

    /** The ids of those seen, once the consumer gives its messages back. */
    volatile @Nullable Set<Long> seenAtClose;
  }
}
