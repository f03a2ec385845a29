package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.nio.ByteBuffer;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.jspecify.annotations.Nullable;

/**
 * Carries a message's importance code and age to another broker, as one negative number.
 *
 * <p>Over a cluster connection or a core bridge, the number is added to the header with the queue
 * ids of a scale-down. Every broker removes that header as it routes a message, and no queue has a
 * negative id. So no consumer sees the mark, and no client can send one through a broker without
 * Sluice. {@link AmqpLinkMark} carries it over AMQP.
 */
public final class LinkMark {
  public static final long NONE = 0;

  private static final int AGE_BITS = 48;
  private static final long LONGEST_AGE_MILLIS = (1L << AGE_BITS) - 1;
  private static final int CODE_BITS = 0x3f;

  private LinkMark() {}

  /** The hook, on the bridge's own copy. The mark takes the place of what Sluice had stored. */
  public static void forwarding(BridgeImpl bridge, Message copy, @Nullable SimpleString address) {
    try {
      long mark =
          toSend(copy, MessageAges.of(BrokerInternals.serverOf(bridge).getStorageManager()));
      MessageOrigin.noteCode(copy, 0);
      StoredArrival.remove(copy);
      CarriedAge.note(copy, 0);
      if (mark != NONE) {
        byte[] ids = copy.getExtraBytesProperty(Message.HDR_SCALEDOWN_TO_IDS);
        ids = ids == null ? new byte[0] : ids;
        copy.putExtraBytesProperty(
            Message.HDR_SCALEDOWN_TO_IDS,
            ByteBuffer.allocate(ids.length + Long.BYTES).put(ids).putLong(mark).array());
      }
    } catch (Throwable fault) {
      LOG.fault("marking a message for another broker", fault);
    }
  }

  /** The hook that keeps the annotations of a core message that was tunnelled through AMQP. */
  public static void receivedByAmqp(
      Object receiver, Object delivery, Message message, @Nullable Object annotations) {
    try {
      if (annotations != null && message instanceof ICoreMessage) {
        message.setUserContext(LinkMark.class, annotations);
      }
    } catch (Throwable fault) {
      LOG.fault("reading another broker's mark", fault);
    }
  }

  /** The mark for a waiting message; {@link #NONE} if the policy has no use for one. */
  static long toSend(Message message, MessageAges ages) {
    boolean usesAges = RUNTIME.features().usesAges();
    return usesAges || RUNTIME.features().ranksPublications()
        ? of(MessageOrigin.codeOf(message), usesAges ? ages.totalMillisOf(message) : 0)
        : NONE;
  }

  /** The mark that a message has come with over a core link, or {@link #NONE}. */
  public static long on(Message message) {
    Object ids =
        message instanceof ICoreMessage
            ? message.getObjectProperty(Message.HDR_SCALEDOWN_TO_IDS)
            : message.getExtraBytesProperty(Message.HDR_SCALEDOWN_TO_IDS);
    int length = ids instanceof byte[] ? ((byte[]) ids).length : 0;
    return ids == null || length < Long.BYTES
        ? NONE
        : Math.min(NONE, ByteBuffer.wrap((byte[]) ids).getLong(length - Long.BYTES));
  }

  private static long of(int code, long ageMillis) {
    return Long.MIN_VALUE
        | (long) (code & CODE_BITS) << AGE_BITS
        | Math.min(ageMillis, LONGEST_AGE_MILLIS);
  }

  public static int codeOf(long mark) {
    return (int) (mark >> AGE_BITS) & CODE_BITS;
  }

  public static long ageMillisOf(long mark) {
    return mark & LONGEST_AGE_MILLIS;
  }
}
