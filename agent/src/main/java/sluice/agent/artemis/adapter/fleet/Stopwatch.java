package sluice.agent.artemis.adapter.fleet;

import java.util.Map;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.plugin.ActiveMQServerMessagePlugin;
import org.apache.activemq.artemis.core.transaction.Transaction;
import org.jspecify.annotations.Nullable;

/** Times the messages of clients, in any protocol. No client answers a probe from the broker. */
final class Stopwatch implements ActiveMQServerMessagePlugin {
  private final Map<Object, Visitor> visitors;

  /** Takes them by the id of their connection. */
  Stopwatch(Map<Object, Visitor> visitors) {
    this.visitors = visitors;
  }

  @Override
  public void beforeSend(
      ServerSession session,
      @Nullable Transaction transaction,
      Message message,
      boolean direct,
      boolean noAutoCreateQueue) {
    Visitor visitor = session == null ? null : find(session.getConnectionID());
    if (visitor != null) {
      visitor.noteSend(message.getTimestamp());
    }
  }

  @Override
  public void beforeDeliver(@Nullable ServerConsumer consumer, MessageReference reference) {
    Visitor visitor = consumer == null ? null : find(consumer.getConnectionID());
    if (visitor != null) {
      visitor.echoes().sent(reference.getMessageID());
    }
  }

  @Override
  public void messageAcknowledged(
      @Nullable Transaction transaction,
      MessageReference reference,
      AckReason reason,
      @Nullable ServerConsumer consumer) {
    Visitor visitor = consumer == null ? null : find(consumer.getConnectionID());
    if (visitor != null) {
      visitor.echoes().acknowledged(reference.getMessageID());
    }
  }

  private @Nullable Visitor find(@Nullable Object connection) {
    return connection == null ? null : visitors.get(connection);
  }
}
