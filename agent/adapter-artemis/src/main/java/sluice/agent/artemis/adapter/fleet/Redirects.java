package sluice.agent.artemis.adapter.fleet;

import org.apache.activemq.artemis.api.core.DisconnectReason;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.protocol.core.CoreRemotingConnection;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;

/** Tells a client to connect to another broker. */
@ForReleases(since = "2.28")
final class Redirects {
  private Redirects() {}

  static boolean areFollowedBy(RemotingConnection connection) {
    return connection instanceof CoreRemotingConnection
        && ((CoreRemotingConnection) connection).isVersionSupportRouting();
  }

  static void send(RemotingConnection connection, @Nullable TransportConfiguration target) {
    connection.disconnect(DisconnectReason.REDIRECT, null, target);
  }
}
