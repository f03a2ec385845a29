package sluice.agent.artemis.adapter;

import java.nio.ByteBuffer;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;

/**
 * Stores with a message how long it had waited elsewhere when it came to its queue. It is a
 * property, under a prefix that consumers are not shown.
 */
public final class CarriedAge {
  static final SimpleString MILLIS = new SimpleString("__AMQ_CID_SLUICE_AGE");

  private CarriedAge() {}

  /** Stores the age, replacing any that a client or another broker put there. */
  public static void note(Message message, long millis) {
    if (millis > 0) {
      message.putExtraBytesProperty(
          MILLIS, ByteBuffer.allocate(Long.BYTES).putLong(millis).array());
    } else if (!(message instanceof ICoreMessage)) {
      message.removeExtraBytesProperty(MILLIS);
    } else if (message.containsProperty(MILLIS)) {
      message.removeProperty(MILLIS);
    }
  }

  static long millisOf(Message message) {
    Object stored =
        message instanceof ICoreMessage
            ? message.getObjectProperty(MILLIS)
            : message.getExtraBytesProperty(MILLIS);
    return stored instanceof byte[] && ((byte[]) stored).length == Long.BYTES
        ? Math.max(0, ByteBuffer.wrap((byte[]) stored).getLong())
        : 0;
  }
}
