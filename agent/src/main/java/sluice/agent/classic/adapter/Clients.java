package sluice.agent.classic.adapter;

import java.net.URI;
import java.security.Principal;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.command.SessionId;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.security.SecurityContext;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Client;
import sluice.policy.match.Network;

/** Describes a connection to the policy. Takes none of the broker's locks. */
public final class Clients {
  private Clients() {}

  public static Client of(ConnectionContext context, SessionId session) {
    Client.Builder client =
        new Client.Builder(session.getConnectionId())
            .clientId(context.getClientId())
            .session(session.toString());
    SecurityContext security = context.getSecurityContext();
    client.user(security != null ? security.getUserName() : context.getUserName());
    if (security != null && security.getPrincipals() != null) {
      for (Principal principal : security.getPrincipals()) {
        if (!principal.getClass().getSimpleName().equals("UserPrincipal")) {
          client.role(principal.getName());
        }
      }
    }
    URI connector = connectorOf(context);
    String remote =
        context.getConnection() == null ? null : context.getConnection().getRemoteAddress();
    // A bridge consumes through an in-process connection; its pipe is the one to the other broker.
    DemandForwardingBridgeSupport bridge =
        remote != null && remote.startsWith("vm:") ? Bridges.of(context) : null;
    if (bridge != null) {
      client.bridge(Internals.nameOf(bridge));
      remote = bridge.getRemoteAddress();
    }
    return client
        .port(connector == null ? 0 : connector.getPort())
        .remote(Network.hostOf(remote))
        .build();
  }

  /** The connector as configured. Asking its server instead would bind a stopped one again. */
  public static @Nullable URI connectorOf(ConnectionContext context) {
    return context.getConnector() instanceof TransportConnector
        ? ((TransportConnector) context.getConnector()).getUri()
        : null;
  }
}
