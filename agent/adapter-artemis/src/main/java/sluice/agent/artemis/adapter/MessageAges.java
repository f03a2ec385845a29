package sluice.agent.artemis.adapter;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import sluice.agent.reflect.SideTable;

/**
 * Tracks how long messages have been in one broker, since Artemis does not record when they
 * arrived.
 */
public final class MessageAges {
  /** Message ids start again with each storage. */
  private static final SideTable<StorageManager, MessageAges> ALL = new SideTable<>();

  private final ArrivalClock clock = new ArrivalClock(System.nanoTime());

  private MessageAges() {}

  public static MessageAges of(StorageManager storage) {
    MessageAges known = ALL.get(storage);
    return known != null ? known : ALL.put(storage, null, new MessageAges());
  }

  public void arrived(Message message) {
    clock.note(message.getMessageID(), System.nanoTime());
  }

  /**
   * Returns the message's age. One from before a restart or an attach has only its producer's
   * timestamp to go by. A scheduled one counts from when it fell due.
   */
  public long nanosOf(Message message) {
    long now = System.nanoTime();
    long age = clock.ageNanos(message.getMessageID(), now);
    if (age == ArrivalClock.UNKNOWN) {
      age =
          Math.max(
              clock.uptimeNanos(now),
              message.getTimestamp() > 0 ? nanosSince(message.getTimestamp()) : 0);
    }
    // Reading a stored message's property would keep all of them decoded in memory; asking does
    // not.
    Long due =
        age == 0 || !message.hasScheduledDeliveryTime() ? null : message.getScheduledDeliveryTime();
    return due == null || due <= 0 ? age : Math.max(0, Math.min(age, nanosSince(due)));
  }

  /** Its age with the time that it had waited in other brokers. */
  public long totalMillisOf(Message message) {
    return NANOSECONDS.toMillis(nanosOf(message)) + CarriedAge.millisOf(message);
  }

  /** Whether the message came before the broker's start, or before an attach. */
  public boolean cameUnseen(Message message) {
    return clock.ageNanos(message.getMessageID(), System.nanoTime()) == ArrivalClock.UNKNOWN;
  }

  private static long nanosSince(long millis) {
    return MILLISECONDS.toNanos(System.currentTimeMillis() - millis);
  }
}
