package sluice.agent.artemis.adapter;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.CoreLargeServerMessage;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;

/**
 * The private fields of the broker that are read; none is written. If one is missing, no gate ever
 * holds.
 */
final class Internals {
  private static final Class<?> DELIVERER = delivererClass();

  private static final Field STARTED = field(ServerConsumerImpl.class, "started");
  private static final Field TRANSFERRING = field(ServerConsumerImpl.class, "transferring");
  private static final Field LARGE_MESSAGE =
      field(ServerConsumerImpl.class, "largeMessageDeliverer");
  private static final Field TAKES_CHUNKS = field(ServerConsumerImpl.class, "supportLargeMessage");
  private static final Field CHUNK_BYTES = field(ServerConsumerImpl.class, "minLargeMessageSize");
  private static final Field CREDITS = field(ServerConsumerImpl.class, "availableCredits");
  private static final Field SESSION = field(ServerConsumerImpl.class, "session");
  private static final Field SERVER = field(ServerConsumerImpl.class, "server");

  private static final Field OWNER = field(DELIVERER, "this$0");
  private static final Field REFERENCE = field(DELIVERER, "ref");
  private static final Field BEGUN = field(DELIVERER, "sentInitialPacket");
  private static final Field SIZE = field(DELIVERER, "sizePendingLargeMessage");
  private static final Field POSITION = field(DELIVERER, "positionPendingLargeMessage");

  private static final Field BRIDGE_BLOCKED = field(BridgeImpl.class, "blockedOnFlowControl");
  private static final Field BRIDGE_LARGE_MESSAGE =
      field(BridgeImpl.class, "deliveringLargeMessage");
  private static final Field BRIDGE_SERVER = field(BridgeImpl.class, "server");

  private Internals() {}

  static boolean isReady(ServerConsumerImpl consumer) throws IllegalAccessException {
    return STARTED.getBoolean(consumer)
        && !TRANSFERRING.getBoolean(consumer)
        && LARGE_MESSAGE.get(consumer) == null;
  }

  static boolean isReady(BridgeImpl bridge) throws IllegalAccessException {
    return !BRIDGE_BLOCKED.getBoolean(bridge) && !BRIDGE_LARGE_MESSAGE.getBoolean(bridge);
  }

  /**
   * Chunks pass a gate only where the broker checks credit, which an unlimited window has none of.
   */
  static boolean sendsInChunks(ServerConsumerImpl consumer, Message message)
      throws IllegalAccessException {
    return message instanceof CoreLargeServerMessage
        && TAKES_CHUNKS.getBoolean(consumer)
        && CREDITS.get(consumer) != null;
  }

  /** What the broker would send next; 0 for the headers, which were admitted with the message. */
  static long nextChunkBytes(Object deliverer) throws IllegalAccessException {
    return BEGUN.getBoolean(deliverer)
        ? Math.min(
            SIZE.getLong(deliverer) - POSITION.getLong(deliverer),
            CHUNK_BYTES.getInt(consumerOf(deliverer)))
        : 0;
  }

  static ServerConsumerImpl consumerOf(Object deliverer) {
    return (ServerConsumerImpl) read(OWNER, deliverer);
  }

  static MessageReference referenceOf(Object deliverer) {
    return (MessageReference) read(REFERENCE, deliverer);
  }

  static ServerSession sessionOf(ServerConsumerImpl consumer) {
    return (ServerSession) read(SESSION, consumer);
  }

  static ActiveMQServer serverOf(ServerConsumerImpl consumer) {
    return (ActiveMQServer) read(SERVER, consumer);
  }

  static ActiveMQServer serverOf(BridgeImpl bridge) {
    return (ActiveMQServer) read(BRIDGE_SERVER, bridge);
  }

  private static Object read(Field field, Object owner) {
    try {
      return requireNonNull(field.get(owner));
    } catch (IllegalAccessException e) {
      throw new LinkageError(field.toString(), e);
    }
  }

  private static Class<?> delivererClass() {
    return field(ServerConsumerImpl.class, "largeMessageDeliverer").getType();
  }

  private static Field field(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new LinkageError("this broker version is not supported", e);
    }
  }
}
