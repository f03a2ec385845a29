package sluice.agent.classic.adapter.order;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.Rank;

/**
 * The rank and state of one message in a sorted queue or subscription. Guarded by the sorted
 * cursor.
 */
final class SortedEntry {
  /** Roughly the heap that one takes, with its id, its rank and its places in two maps. */
  static final long BYTES = 272;

  static final long NOT_MISSED = Long.MIN_VALUE;

  final MessageId id;
  final @Nullable Destination region;

  /** Whether the store has it, and the broker's cursor would read it from there. */
  final boolean stored;

  final boolean persistent;

  /** When the broker took it, by the wall clock. */
  final long arrivalMillis;

  private final StoreCapabilities.@Nullable Reader reader;

  volatile Rank rank;

  /** Null while the message is unloaded: left in the store until it is needed. */
  @Nullable MessageReference node;

  /** The bytes that it takes from the sort memory budget while it waits. */
  long charge;

  volatile boolean waits;
  boolean fromBacklog;

  /** Whether the backlog has yet to come upon it in the store, and must then skip it. */
  boolean ahead;

  /** Whether its body was read from the store only to look at it. */
  boolean borrowed;

  /** Whether a queue has given it to a consumer. Under the queue's dispatch lock. */
  boolean dispatched;

  /** Whether a bridge last passed over it for an earlier one of its producer in the backlog. */
  volatile boolean awaitsBacklog;

  /**
   * The sequence number of its producer's last message in the backlog when it bypassed that; see
   * {@link ProducerOrder}.
   */
  long predecessor = ProducerOrder.NONE;

  /** Its position in the {@link BacklogIds}, if it was fetched from there out of turn. */
  long listedAt;

  /** Its place in the scheduler, while it waits in a scheduled queue or subscription. */
  volatile QueueScheduler.@Nullable Entry<SortedEntry> scheduled;

  /** How many of its deliveries have failed; -1 if it has not been with a consumer. */
  int failures;

  /** Orders the messages that came back to a subscription, lowest first. */
  long returnedAs;

  /** Since when a dispatch has found it neither in the cursor nor in the broker's list. */
  long missedSinceNanos = NOT_MISSED;

  SortedEntry(MessageId id, MessageReference node, QueueTraits traits, Rank rank) {
    boolean isMessage = node != QueueMessageReference.NULL_MESSAGE;
    persistent = isMessage && node.isPersistent();
    arrivalMillis = isMessage ? node.getMessage().getBrokerInTime() : 0;
    failures = isMessage && node.getRedeliveryCounter() > 0 ? node.getRedeliveryCounter() : -1;
    reader = traits.reader;
    this.id = id;
    this.region = isMessage ? (Destination) node.getRegionDestination() : null;
    this.node = node;
    this.stored = traits.isStored(node);
    this.rank = rank;
  }

  /** False while the broker is still storing the message concurrently with its dispatch. */
  static boolean hasReachedStore(MessageReference node) {
    return !(node.getMessage().getMessageId().getFutureOrSequenceLong() instanceof Future);
  }

  /**
   * Whether a new message is in the store. A topic stores none while it has no durable subscriber,
   * and one may subscribe before the commit.
   */
  static boolean wasJustStored(MessageReference node) {
    return node.getMessage().getMessageId().getFutureOrSequenceLong() instanceof Long;
  }

  /** How long the message has been in the broker. */
  static long ageNanosOf(MessageReference node) {
    return node == QueueMessageReference.NULL_MESSAGE
        ? 0
        : nanosSince(node.getMessage().getBrokerInTime());
  }

  long ageNanos() {
    return nanosSince(arrivalMillis);
  }

  private static long nanosSince(long millis) {
    return millis == 0
        ? 0
        : TimeUnit.MILLISECONDS.toNanos(Math.max(0, System.currentTimeMillis() - millis));
  }

  /** Lets go of the body. */
  void release() {
    if (node != null && node.getReferenceCount() > 0) {
      node.decrementReferenceCount();
    }
    node = null;
    borrowed = false;
  }

  /** The message, read back if it was unloaded; null if the store no longer has it. */
  @Nullable MessageReference load() {
    if (node == null) {
      Destination home = requireNonNull(region);
      Message message;
      try {
        message = requireNonNull(reader).read(home, id);
      } catch (IOException e) {
        throw new UncheckedIOException(
            e); // As the broker's own cursor fails: the message stays, for another try.
      }
      if (message != null) {
        message.setRegionDestination(home);
        message.incrementReferenceCount();
        node = message;
        borrowed = true;
      }
    }
    return node;
  }
}
