package sluice.agent.classic.adapter.order;

import java.util.Arrays;
import java.util.Map;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.broker.region.cursors.PendingMessageCursor;
import sluice.agent.runtime.Members;

/**
 * What a durable subscription's backlog has lately read from the store. Guarded by the sorted
 * cursor.
 *
 * <p>A topic stores a whole transaction before it tells its subscriptions, so a backlog can read a
 * message first. Told of it afterwards, it would take it for a duplicate and acknowledge it unsent.
 */
final class ReadAhead {
  /** Several reads' worth. The front knows those before them. */
  private static final int REMEMBERED = 2048;

  private long[] numbers = {};
  private long reads;
  private long highest = Long.MIN_VALUE;

  void note(MessageReference message) {
    int place = (int) (reads++ % REMEMBERED);
    if (place == numbers.length) {
      numbers = Arrays.copyOf(numbers, Math.max(16, 2 * place));
    }
    numbers[place] = numberOf(message);
    highest = Math.max(highest, numbers[place]);
  }

  /** If the backlog has read the message already, has it counted there and no more. */
  boolean countsIfRead(MessageReference message, Front front, PendingMessageCursor backlog) {
    long number = numberOf(message);
    if (number > highest
        || !(front.knowsCopy(message.getMessageId())
            || Arrays.stream(numbers).limit(reads).anyMatch(read -> read == number))) {
      return false;
    }
    synchronized (backlog) {
      Object ofTopic =
          ((Map<?, ?>) Members.read(backlog, "topics")).get(message.getRegionDestination());
      if (ofTopic != null) {
        synchronized (ofTopic) {
          Members.increment(ofTopic, "size");
        }
      }
    }
    return true;
  }

  /** A message that a producer sends again gets a new one. */
  private static long numberOf(MessageReference message) {
    return message.getMessageId().getBrokerSequenceId();
  }
}
