package sluice.agent.artemis.adapter.fleet;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerMessagePlugin;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/**
 * A broker plugin that measures each client's delay by timing its messages, in any protocol. No
 * client answers a probe from the broker.
 */
final class DeliveryTimer implements ActiveMQServerMessagePlugin {
  private final Map<String, ArtemisClient> managedClients;
  private final Set<Object> senders = ConcurrentHashMap.newKeySet();

  /** The map's key is the connection id as text, which is the only form that a consumer gives. */
  DeliveryTimer(Map<String, ArtemisClient> managedClients) {
    this.managedClients = managedClients;
  }

  @Override
  public void beforeSend(
      ServerSession session,
      @Nullable Transaction transaction,
      Message message,
      boolean direct,
      boolean noAutoCreateQueue) {
    try {
      Object connection = session == null ? null : session.getConnectionID();
      if (connection != null && !senders.contains(connection)) {
        senders.add(connection);
      }
      ArtemisClient managedClient = find(connection);
      if (managedClient != null) {
        managedClient.delayRecorder().stamped(message.getTimestamp());
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("timing a client", fault);
    }
  }

  /** Whether the connection has sent a message, even if it makes a new producer for each. */
  boolean hasSent(Object connection) {
    return senders.contains(connection);
  }

  void forgetSendersUnless(Predicate<Object> isConnected) {
    senders.removeIf(isConnected.negate());
  }

  @Override
  public void beforeDeliver(@Nullable ServerConsumer consumer, MessageReference reference) {
    try {
      ArtemisClient managedClient = consumer == null ? null : find(consumer.getConnectionID());
      if (managedClient != null) {
        managedClient.delayRecorder().sent(reference.getMessageID());
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("timing a client", fault);
    }
  }

  @Override
  public void messageAcknowledged(
      @Nullable Transaction transaction,
      MessageReference reference,
      AckReason reason,
      @Nullable ServerConsumer consumer) {
    try {
      ArtemisClient managedClient = consumer == null ? null : find(consumer.getConnectionID());
      if (managedClient != null) {
        managedClient.delayRecorder().acknowledged(reference.getMessageID());
      }
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("timing a client", fault);
    }
  }

  private @Nullable ArtemisClient find(@Nullable Object connection) {
    return connection == null ? null : managedClients.get(connection.toString());
  }
}
