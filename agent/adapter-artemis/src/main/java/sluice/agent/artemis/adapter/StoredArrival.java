package sluice.agent.artemis.adapter;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.ByteBuffer;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;

/**
 * Stores with a message the time at which it reached the broker, by the broker's wall clock.
 * Artemis does not store that itself, so it is a property, under a prefix that consumers are not
 * shown.
 */
public final class StoredArrival {
  static final SimpleString MILLIS = new SimpleString("__AMQ_CID_SLUICE_ARRIVAL");

  private StoredArrival() {}

  /** Stores the current time, replacing any that a client or another broker put there. */
  public static void note(Message message) {
    long now = System.currentTimeMillis();
    if (message instanceof ICoreMessage) {
      message.putLongProperty(MILLIS, now);
    } else {
      message.putExtraBytesProperty(MILLIS, ByteBuffer.allocate(Long.BYTES).putLong(now).array());
    }
  }

  static void remove(Message message) {
    if (message instanceof ICoreMessage) {
      message.removeProperty(MILLIS);
    } else {
      message.removeExtraBytesProperty(MILLIS);
    }
  }

  /** The time since it arrived or fell due; 0 if that is not known. */
  public static long ageNanos(Message message) {
    long arrived = millisOf(message);
    if (arrived <= 0) {
      return 0;
    }
    Long due = message.getScheduledDeliveryTime();
    long since = due == null ? arrived : Math.max(arrived, due);
    return MILLISECONDS.toNanos(Math.max(0, System.currentTimeMillis() - since));
  }

  private static long millisOf(Message message) {
    if (message instanceof ICoreMessage) {
      Object millis = message.getObjectProperty(MILLIS);
      return millis instanceof Long ? (Long) millis : 0;
    }
    byte[] millis = message.getExtraBytesProperty(MILLIS);
    return millis != null && millis.length == Long.BYTES ? ByteBuffer.wrap(millis).getLong() : 0;
  }
}
