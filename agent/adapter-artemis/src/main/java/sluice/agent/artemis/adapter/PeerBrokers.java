package sluice.agent.artemis.adapter;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.server.BrokerConnection;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/** Distinguishes the sessions of other brokers from those of clients. */
public final class PeerBrokers {
  private PeerBrokers() {}

  /**
   * Whether the session is known to be another broker's: it has given this broker's cluster
   * password, or this broker opened its connection. What a session merely says is no proof.
   */
  public static boolean isBroker(ServerSession session) {
    if (!(session instanceof ServerSessionImpl)) {
      return false;
    }
    ServerSessionImpl known = (ServerSessionImpl) session;
    Configuration broker = BrokerInternals.serverOf(known).getConfiguration();
    if (known.getUsername() != null
        && known.getUsername().equals(broker.getClusterUser())
        && Objects.equals(known.getPassword(), broker.getClusterPassword())) {
      return true;
    }
    Object amqp = amqpConnectionOf(session);
    return amqp != null && wasOpenedHere(amqp);
  }

  private static boolean wasOpenedHere(Object amqp) {
    String flag =
        RequiredMembers.has(amqp.getClass(), "brokerConnection")
            ? "brokerConnection"
            : "bridgeConnection";
    return (Boolean) RequiredMembers.read(amqp, flag);
  }

  /**
   * Whether the session says that it is a core federation's. Such a session acknowledges only by
   * the megabyte, so a window would stall it. A client that says so falsely gains no rate.
   */
  public static boolean acknowledgesInBatches(ServerSession session) {
    return session.getMetaData("federation-name") != null;
  }

  /**
   * Whether the session is on an AMQP broker connection, either proven or as the other end claims.
   * One such connection can carry mirrors, federations and senders for many addresses.
   */
  public static boolean isOnBrokerConnection(ServerSession session) {
    Object amqp = amqpConnectionOf(session);
    return amqp != null
        && (isBroker(session) || remotePropertiesOf(amqp).containsValue("apache-activemq-artemis"));
  }

  /**
   * The name of the federation or AMQP broker connection that the session belongs to, or says that
   * it does. It is empty if the other end tells none, and null for any other session.
   */
  static @Nullable String linkNameOf(ServerSession session) {
    Object amqp = amqpConnectionOf(session);
    if (amqp == null || !isOnBrokerConnection(session)) {
      return session.getMetaData("federation-name");
    }
    for (BrokerConnection own :
        BrokerInternals.serverOf((ServerSessionImpl) session).getBrokerConnections()) {
      Field connection =
          RequiredMembers.field(
              own.getClass(),
              PackagePrefixes.AMQP + "connect.AMQPBrokerConnection#protonRemotingConnection");
      if (RequiredMembers.readOrNull(connection, own) == session.getRemotingConnection()) {
        return own.getName();
      }
    }
    for (Object property : remotePropertiesOf(amqp).values()) {
      Object name = property instanceof Map ? ((Map<?, ?>) property).get("connectionName") : null;
      if (name != null) {
        return name.toString();
      }
    }
    return "";
  }

  private static Map<?, ?> remotePropertiesOf(Object amqp) {
    Object connection =
        RequiredMembers.read(
            amqp,
            PackagePrefixes.AMQP + "proton.AMQPConnectionContext#handler",
            PackagePrefixes.AMQP + "proton.handler.ProtonHandler#connection");
    Map<?, ?> properties =
        (Map<?, ?>)
            RequiredMembers.call(
                RequiredMembers.method(
                    connection.getClass(),
                    PackagePrefixes.PROTON + "ConnectionImpl#getRemoteProperties()"),
                connection);
    return properties == null ? Collections.emptyMap() : properties;
  }

  private static @Nullable Object amqpConnectionOf(ServerSession session) {
    RemotingConnection connection = session.getRemotingConnection();
    return "AMQP".equals(connection.getProtocolName())
        ? RequiredMembers.read(
            connection,
            PackagePrefixes.AMQP + "broker.ActiveMQProtonRemotingConnection#amqpConnection")
        : null;
  }
}
