package sluice.agent.artemis.adapter;

import java.lang.reflect.Field;
import java.security.Principal;
import java.util.Objects;
import javax.security.auth.Subject;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.ClusterConnection;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.cluster.impl.ClusterConnectionBridge;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;

/**
 * Builds the identity that policies match on, such as client id, user, roles and host, for an
 * Artemis session or bridge.
 */
public final class ClientIdentities {

  private static final String JMS_CLIENT_ID = "jms-client-id";

  private ClientIdentities() {}

  /** Describes the session as a consumer, which may be a federation's or a broker connection's. */
  public static Client of(ServerSession session) {
    Client.Builder client = describe(session);
    String link = PeerBrokers.linkNameOf(session);
    if (link != null && PeerBrokers.isBroker(session)) {
      client.bridge(link).relay(true);
    } else if (link != null) {
      client.claimsToBeBroker(link);
    }
    return client.build();
  }

  /** Describes the session as a producer. Only its messages show that it may be a core bridge's. */
  public static Client ofProducer(ServerSession session, Message first) {
    Client.Builder client = describe(session);
    if (PeerBrokers.isBroker(session)) {
      client.peer(true);
    } else if (MessageOrigin.hasBridgeHeader(first)
        || LinkMark.on(first) != LinkMark.NONE
        || PeerBrokers.isOnBrokerConnection(session)) {
      client.claimsToBeBroker(null);
    }
    return client.build();
  }

  /** Null if the client has none. */
  static @Nullable String clientIdOf(ServerSession session) {
    String own = session.getMetaData(JMS_CLIENT_ID);
    if (own != null) {
      return own;
    }
    String ofConnection = session.getRemotingConnection().getClientID();
    if (ofConnection != null
        || ReleaseTraits.LEARNS_CORE_CLIENT_IDS
        || !(session instanceof ServerSessionImpl)) {
      return ofConnection;
    }
    // A newer client puts the id on its connection's first session alone.
    return BrokerInternals.serverOf((ServerSessionImpl) session)
        .getSessions(String.valueOf(session.getConnectionID()))
        .stream()
        .map(other -> other.getMetaData(JMS_CLIENT_ID))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  private static Client.Builder describe(ServerSession session) {
    RemotingConnection connection = session.getRemotingConnection();

    String validated = session.getValidatedUser();
    String local = String.valueOf(connection.getTransportConnection().getLocalAddress());
    Client.Builder client =
        new Client.Builder(String.valueOf(session.getConnectionID()))
            .clientId(clientIdOf(session))
            .session(session.getName())
            .user(validated == null || validated.isEmpty() ? session.getUsername() : validated)
            .remote(IpAddresses.hostOf(connection.getRemoteAddress()))
            .port(
                local.matches(".*:\\d{1,5}")
                    ? Integer.parseInt(local.substring(local.lastIndexOf(':') + 1))
                    : 0);
    Subject subject =
        ReleaseTraits.KEEPS_SUBJECTS || !(session instanceof ServerSessionImpl)
            ? connection.getSubject()
            : SessionSubjects.of((ServerSessionImpl) session);
    if (subject != null) {
      for (Principal principal : subject.getPrincipals().toArray(new Principal[0])) {
        if (!principal.getClass().getSimpleName().equals("UserPrincipal")) {
          client.role(principal.getName());
        }
      }
    }
    return client;
  }

  public static Client of(BridgeImpl bridge) {
    String name = bridge.getName().toString();
    RemotingConnection connection = bridge.getForwardingConnection();
    Queue queue = bridge.getQueue();
    String target = bridge.getConfiguration().getForwardingAddress();
    return new Client.Builder("bridge " + name)
        .bridge(bridge instanceof ClusterConnectionBridge ? clusterNameOf(bridge) : name)
        .forwards(new AddressResolver(queue, BrokerInternals.serverOf(bridge)).current())
        .peer(queue.isInternalQueue())
        .relay(
            !queue.isInternalQueue()
                && (target == null || target.equals(queue.getAddress().toString())))
        .remote(connection == null ? null : IpAddresses.hostOf(connection.getRemoteAddress()))
        .build();
  }

  private static String clusterNameOf(BridgeImpl bridge) {
    Field cluster = RequiredMembers.field(ClusterConnectionBridge.class, "clusterConnection");
    return ((ClusterConnection) RequiredMembers.read(cluster, bridge)).getName().toString();
  }
}
