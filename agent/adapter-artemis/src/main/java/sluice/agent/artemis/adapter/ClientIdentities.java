package sluice.agent.artemis.adapter;

import java.security.Principal;
import javax.security.auth.Subject;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;

/**
 * Builds the identity that policies match on, such as client id, user, roles and host, for an
 * Artemis session or bridge.
 */
public final class ClientIdentities {

  private ClientIdentities() {}

  /**
   * Describes the session as a consumer. Even another broker's consumer takes from only one queue,
   * so it is limited like any other.
   */
  public static Client of(ServerSession session) {
    return describe(session).build();
  }

  public static Client ofProducer(ServerSession session) {
    return describe(session).peer(PeerBrokers.isBroker(session)).build();
  }

  private static Client.Builder describe(ServerSession session) {
    RemotingConnection connection = session.getRemotingConnection();
    String jmsClientId = session.getMetaData("jms-client-id");
    String validated = session.getValidatedUser();
    String local = String.valueOf(connection.getTransportConnection().getLocalAddress());
    Client.Builder client =
        new Client.Builder(String.valueOf(session.getConnectionID()))
            .clientId(jmsClientId != null ? jmsClientId : connection.getClientID())
            .session(session.getName())
            .user(validated == null || validated.isEmpty() ? session.getUsername() : validated)
            .remote(IpAddresses.hostOf(connection.getRemoteAddress()))
            .port(
                local.matches(".*:\\d{1,5}")
                    ? Integer.parseInt(local.substring(local.lastIndexOf(':') + 1))
                    : 0);
    Subject subject = connection.getSubject();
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
    return new Client.Builder("bridge " + name)
        .bridge(name)
        .forwards(
            new AddressResolver(bridge.getQueue(), BrokerInternals.serverOf(bridge)).current())
        .peer(bridge.getQueue().isInternalQueue())
        .remote(connection == null ? null : IpAddresses.hostOf(connection.getRemoteAddress()))
        .build();
  }
}
