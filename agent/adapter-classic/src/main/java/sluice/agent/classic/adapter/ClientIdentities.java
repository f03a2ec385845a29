package sluice.agent.classic.adapter;

import java.net.URI;
import java.security.Principal;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.SessionId;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.security.SecurityContext;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;

/**
 * Builds the identity that policies match a client by: its user, roles, client id, host and port.
 * Takes none of the broker's locks.
 */
public final class ClientIdentities {
  private ClientIdentities() {}

  public static Client of(ConnectionContext context, SessionId session) {
    Client.Builder client = describe(context, session);
    DemandForwardingBridgeSupport bridge = Bridges.of(context);
    if (bridge != null && bridge.isCreatedByDuplex()) {
      client.claimsToBeBroker(null); // Whoever may log in can open a duplex bridge.
    } else if (bridge != null) {
      client.relay(true);
    }
    return client.build();
  }

  /** The sender of the message, which may be a peer broker. */
  public static Client ofProducer(ConnectionContext context, Message message) {
    Client.Builder client = describe(context, message.getProducerId().getParentId());
    DemandForwardingBridgeSupport duplex = Bridges.duplexThatBrought(context, message);
    if (duplex != null) {
      client.remote(IpAddresses.hostOf(duplex.getRemoteAddress()));
    }
    if ((duplex != null && !duplex.isCreatedByDuplex())
        || Bridges.isFromKnownBroker(context, message)) {
      client.peer(true);
    } else if (duplex != null || Bridges.isForwarded(context, message)) {
      client.claimsToBeBroker(null);
    }
    return client.build();
  }

  private static Client.Builder describe(ConnectionContext context, SessionId session) {
    Client.Builder client =
        new Client.Builder(session.getConnectionId())
            .clientId(context.getClientId())
            .session(session.toString());
    SecurityContext security = context.getSecurityContext();
    String claimed = security != null ? security.getUserName() : context.getUserName();
    List<String> users = new ArrayList<>();
    if (security != null && security.getPrincipals() != null) {
      for (Principal principal : security.getPrincipals()) {
        if (principal.getClass().getSimpleName().equals("UserPrincipal")) {
          users.add(principal.getName());
        } else {
          client.role(principal.getName());
        }
      }
    }
    // The broker keeps the claimed name also for one that JAAS let in as a guest.
    client.user(users.isEmpty() || users.contains(claimed) ? claimed : users.get(0));
    URI connector = connectorOf(context);
    String remote =
        context.getConnection() == null ? null : context.getConnection().getRemoteAddress();
    // For a bridge, the address that counts is the other broker's.
    DemandForwardingBridgeSupport bridge = Bridges.of(context);
    if (bridge != null) {
      client.bridge(BrokerInternals.configurationOf(bridge).getName());
      remote = bridge.getRemoteAddress();
    }
    return client
        .port(connector == null ? 0 : connector.getPort())
        .remote(IpAddresses.hostOf(remote));
  }

  /** See {@link Bridges#owns(org.apache.activemq.broker.region.Subscription)}. */
  public static boolean isBridge(ConnectionContext context, ConsumerInfo consumer) {
    return Bridges.owns(context, consumer);
  }

  /**
   * The configured URI of the connection's connector. Asking the connector's server instead would
   * bind a stopped one again.
   */
  public static @Nullable URI connectorOf(ConnectionContext context) {
    return context.getConnector() instanceof TransportConnector
        ? ((TransportConnector) context.getConnector()).getUri()
        : null;
  }
}
