package sluice.agent.classic.adapter.order;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.AbstractStoreCursor;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import org.apache.activemq.broker.region.cursors.StoreDurableSubscriberCursor;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/**
 * Keeps the broker's count of a durable subscription's backlog correct when a message is read
 * early. Guarded by the sorted cursor.
 *
 * <p>A topic stores a whole transaction before it tells its subscriptions, so the broker's cursor
 * can read a message from the store before it is told of it. Removing that message would put the
 * cursor's count below zero. And when told of it afterwards, the cursor would take it for a
 * duplicate and acknowledge it unsent.
 */
final class DurableBacklogCount {
  private static final Field BY_TOPIC =
      RequiredMembers.field(StoreDurableSubscriberCursor.class, "topics");
  private static final Field COUNT = RequiredMembers.field(AbstractStoreCursor.class, "size");

  /**
   * How many messages read from the store are remembered: several reads' worth. The sorted buffer
   * knows those before them.
   */
  private static final int REMEMBERED = 2048;

  /**
   * How long to wait to be told of a message that was counted early. That never happens for one
   * that expired before its commit.
   */
  private static final long NOTICE_TIMEOUT_NANOS = SECONDS.toNanos(10);

  private final PendingMessageCursor backlog;

  /** For each topic's cursor, how many messages were counted before it was told of them. */
  private final Map<AbstractStoreCursor, Integer> advances = new HashMap<>(0);

  private long advancedNanos;
  private long[] read = {};
  private long reads;

  DurableBacklogCount(PendingMessageCursor backlog) {
    this.backlog = backlog;
  }

  void reading(MessageReference message) {
    int place = (int) (reads++ % REMEMBERED);
    if (place == read.length) {
      read = Arrays.copyOf(read, Math.max(16, 2 * place));
    }
    read[place] = numberOf(message);
  }

  /**
   * Called before a stored message is removed from the backlog. Counts it first if the count is
   * zero.
   */
  void taking(MessageReference message) {
    AbstractStoreCursor cursor = cursorOf(message);
    if (cursor != null && cursor.isEmpty()) {
      count(cursor);
      advances.merge(cursor, 1, Integer::sum);
      advancedNanos = System.nanoTime();
    }
  }

  /**
   * Whether the backlog has already read this new message from the store. If so it is counted
   * there, and must not be added again.
   */
  boolean countsIfRead(MessageReference message, SortedBuffer buffer) {
    if (reads == 0 || !(buffer.knowsCopy(message.getMessageId()) || hasRead(numberOf(message)))) {
      return false;
    }
    if (System.nanoTime() - advancedNanos > NOTICE_TIMEOUT_NANOS) {
      advances.clear();
    }
    AbstractStoreCursor cursor = cursorOf(message);
    if (advances.containsKey(cursor)) {
      advances.computeIfPresent(cursor, (key, left) -> left == 1 ? null : left - 1);
      advancedNanos = System.nanoTime();
    } else if (cursor != null) {
      count(cursor);
    }
    return true;
  }

  private boolean hasRead(long number) {
    for (int place = 0; place < Math.min(reads, REMEMBERED); place++) {
      if (read[place] == number) {
        return true;
      }
    }
    return false;
  }

  private @Nullable AbstractStoreCursor cursorOf(MessageReference message) {
    if (!(backlog instanceof StoreDurableSubscriberCursor)) {
      return null;
    }
    synchronized (backlog) {
      return (AbstractStoreCursor)
          ((Map<?, ?>) RequiredMembers.read(BY_TOPIC, backlog)).get(message.getRegionDestination());
    }
  }

  private static void count(AbstractStoreCursor cursor) {
    synchronized (cursor) {
      RequiredMembers.write(COUNT, cursor, (Integer) RequiredMembers.read(COUNT, cursor) + 1);
    }
  }

  /**
   * A number that identifies the message. It includes the producer, since the broker's number
   * changes when a producer sends a message again, and starts over at a restart.
   */
  private static long numberOf(MessageReference message) {
    return QueueTraits.numberOf(message)
        ^ ((long) Objects.hashCode(message.getMessageId().getProducerId()) << Integer.SIZE);
  }
}
