package sluice.agent.artemis.adapter;

import io.netty.channel.Channel;
import java.lang.reflect.Field;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.postoffice.impl.LocalQueueBinding;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnection;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.CoreLargeServerMessage;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/**
 * Gives the adapter access to private fields of the Artemis broker. If one of those fields is
 * missing, no gate ever holds a message.
 */
public final class BrokerInternals {

  private static final String DELIVERER_NAME =
      PackagePrefixes.SERVER + "impl.ServerConsumerImpl$CoreLargeMessageDeliverer";
  private static final Class<?> DELIVERER =
      RequiredMembers.field(ServerConsumerImpl.class, "largeMessageDeliverer").getType();

  private static final Field STARTED = RequiredMembers.field(ServerConsumerImpl.class, "started");
  private static final Field TRANSFERRING =
      RequiredMembers.field(ServerConsumerImpl.class, "transferring");
  private static final Field LARGE_MESSAGE =
      RequiredMembers.field(ServerConsumerImpl.class, "largeMessageDeliverer");
  private static final Field TAKES_CHUNKS =
      RequiredMembers.field(ServerConsumerImpl.class, "supportLargeMessage");
  private static final Field CHUNK_BYTES =
      RequiredMembers.field(ServerConsumerImpl.class, "minLargeMessageSize");
  private static final Field PRE_ACKNOWLEDGES =
      RequiredMembers.field(ServerConsumerImpl.class, "preAcknowledge");
  private static final Field CREDITS =
      RequiredMembers.field(ServerConsumerImpl.class, "availableCredits");
  private static final Field SESSION = RequiredMembers.field(ServerConsumerImpl.class, "session");
  private static final Field SERVER = RequiredMembers.field(ServerConsumerImpl.class, "server");

  private static final Field BROWSE =
      RequiredMembers.field(ServerConsumerImpl.class, "browserDeliverer");
  private static final Field NEXT_BROWSED =
      RequiredMembers.field(
          BROWSE.getType(),
          PackagePrefixes.SERVER + "impl.ServerConsumerImpl$BrowserDeliverer#current");

  private static final Field OWNER = RequiredMembers.field(DELIVERER, DELIVERER_NAME + "#this$0");
  private static final Field REFERENCE = RequiredMembers.field(DELIVERER, DELIVERER_NAME + "#ref");
  private static final Field BEGUN =
      RequiredMembers.field(DELIVERER, DELIVERER_NAME + "#sentInitialPacket");
  private static final Field SIZE =
      RequiredMembers.field(DELIVERER, DELIVERER_NAME + "#sizePendingLargeMessage");
  private static final Field POSITION =
      RequiredMembers.field(DELIVERER, DELIVERER_NAME + "#positionPendingLargeMessage");

  private static final Field BRIDGE_BLOCKED =
      RequiredMembers.field(BridgeImpl.class, "blockedOnFlowControl");
  private static final Field BRIDGE_LARGE_MESSAGE =
      RequiredMembers.field(BridgeImpl.class, "deliveringLargeMessage");
  private static final Field BRIDGE_SERVER = RequiredMembers.field(BridgeImpl.class, "server");

  private static final @Nullable Field METRICS =
      RequiredMembers.fieldOrNull(ServerConsumerImpl.class, "metrics");
  private static final Field QUEUE_SERVER = RequiredMembers.field(QueueImpl.class, "server");
  private static final Field SESSION_SERVER =
      RequiredMembers.field(ServerSessionImpl.class, "server");

  private BrokerInternals() {}

  public static boolean isReady(ServerConsumerImpl consumer) throws IllegalAccessException {
    return STARTED.getBoolean(consumer)
        && !TRANSFERRING.getBoolean(consumer)
        && LARGE_MESSAGE.get(consumer) == null;
  }

  public static boolean isReady(BridgeImpl bridge) throws IllegalAccessException {
    return !BRIDGE_BLOCKED.getBoolean(bridge) && !BRIDGE_LARGE_MESSAGE.getBoolean(bridge);
  }

  /**
   * Whether the body of a large message passes the gate piece by piece. CORE chunks do so only
   * where the broker checks credit, and it does not for a consumer with an unlimited window.
   */
  public static boolean sendsInChunks(ServerConsumerImpl consumer, Message message)
      throws IllegalAccessException {
    if (!(message instanceof ICoreMessage)) {
      return "AMQP".equals(consumer.getConnectionProtocolName());
    }
    return message instanceof CoreLargeServerMessage
        && TAKES_CHUNKS.getBoolean(consumer)
        && CREDITS.get(consumer) != null;
  }

  /** Whether the broker keeps a list of what it has sent to the consumer. */
  public static boolean listsDeliveries(ServerConsumerImpl consumer) throws IllegalAccessException {
    return !consumer.isBrowseOnly() && !PRE_ACKNOWLEDGES.getBoolean(consumer);
  }

  /**
   * The size of the chunk that the broker would send next; 0 for the headers, which were admitted
   * with the message.
   */
  public static long nextChunkBytes(Object deliverer) throws IllegalAccessException {
    return BEGUN.getBoolean(deliverer)
        ? Math.min(
            SIZE.getLong(deliverer) - POSITION.getLong(deliverer),
            CHUNK_BYTES.getInt(consumerOf(deliverer)))
        : 0;
  }

  /** Ends a large message that the consumer has not begun to send, if it has one. */
  public static void abandonLargeMessage(ServerConsumerImpl consumer) {
    Object deliverer = RequiredMembers.readOrNull(LARGE_MESSAGE, consumer);
    if (deliverer != null) {
      RequiredMembers.call(
          RequiredMembers.method(DELIVERER, DELIVERER_NAME + "#finish()"), deliverer);
    }
  }

  /**
   * Whether the broker has a next message for a browser that it could not yet send. Only for the
   * queue's executor.
   */
  public static boolean hasMoreToBrowse(ServerConsumerImpl consumer) {
    Object browse = RequiredMembers.readOrNull(BROWSE, consumer);
    return browse != null && RequiredMembers.readOrNull(NEXT_BROWSED, browse) != null;
  }

  public static ServerConsumerImpl consumerOf(Object deliverer) {
    return (ServerConsumerImpl) RequiredMembers.read(OWNER, deliverer);
  }

  public static MessageReference referenceOf(Object deliverer) {
    return (MessageReference) RequiredMembers.read(REFERENCE, deliverer);
  }

  public static ServerSession sessionOf(ServerConsumerImpl consumer) {
    return (ServerSession) RequiredMembers.read(SESSION, consumer);
  }

  public static ActiveMQServer serverOf(ServerConsumerImpl consumer) {
    Object server = RequiredMembers.readOrNull(SERVER, consumer);
    // In 2.16 a consumer joins its queue before it has set that field.
    return server != null
        ? (ActiveMQServer) server
        : serverOf((ServerSessionImpl) sessionOf(consumer));
  }

  /** The broker's own queues, without those of other members of its cluster. */
  public static List<Queue> queuesOf(ActiveMQServer broker) {
    return broker
        .getPostOffice()
        .getAllBindings()
        .filter(LocalQueueBinding.class::isInstance)
        .map(binding -> ((LocalQueueBinding) binding).getQueue())
        .collect(Collectors.toList());
  }

  public static ActiveMQServer serverOf(BridgeImpl bridge) {
    return (ActiveMQServer) RequiredMembers.read(BRIDGE_SERVER, bridge);
  }

  public static ActiveMQServer serverOf(QueueImpl queue) {
    return (ActiveMQServer) RequiredMembers.read(QUEUE_SERVER, queue);
  }

  public static ActiveMQServer serverOf(ServerSessionImpl session) {
    return (ActiveMQServer) RequiredMembers.read(SESSION_SERVER, session);
  }

  /** Null for a connection without a socket. */
  public static @Nullable Channel channelOf(RemotingConnection connection) {
    return connection.getTransportConnection() instanceof NettyConnection
        ? ((NettyConnection) connection.getTransportConnection()).getNettyChannel()
        : null;
  }

  /** Null before 2.28. */
  public static @Nullable Object metricsOf(ServerConsumerImpl consumer) {
    return METRICS == null ? null : RequiredMembers.read(METRICS, consumer);
  }
}
