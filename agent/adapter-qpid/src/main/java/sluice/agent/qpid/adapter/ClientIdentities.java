package sluice.agent.qpid.adapter;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.security.Principal;
import org.apache.qpid.server.security.group.GroupPrincipal;
import org.apache.qpid.server.session.AMQPSession;
import org.apache.qpid.server.transport.AMQPConnection;
import sluice.spi.message.Client;

/** Describes a session's client as policies see it. */
public final class ClientIdentities {
  private ClientIdentities() {}

  /** In AMQP 1.0, the client id is the container id. The broker's groups become roles. */
  public static Client of(AMQPSession<?, ?> session) {
    AMQPConnection<?> connection = session.getAMQPConnection();
    Principal user = connection.getAuthorizedPrincipal();
    SocketAddress remote = connection.getRemoteSocketAddress();
    Client.Builder client =
        new Client.Builder("connection " + connection.getConnectionId())
            .user(user == null ? null : user.getName())
            .clientId(connection.getClientId())
            .session(session.getId().toString())
            .remote(
                remote instanceof InetSocketAddress
                    ? ((InetSocketAddress) remote).getAddress()
                    : null)
            .port(connection.getPort().getBoundPort());
    for (GroupPrincipal group : connection.getSubject().getPrincipals(GroupPrincipal.class)) {
      client.role(group.getName());
    }
    return client.build();
  }
}
