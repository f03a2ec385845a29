package sluice.agent.artemis.adapter.fleet;

import java.net.URI;
import java.util.Objects;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.protocol.core.Channel;
import org.apache.activemq.artemis.core.protocol.core.ChannelHandler;
import org.apache.activemq.artemis.core.protocol.core.CoreRemotingConnection;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.Ping;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.cluster.impl.ClusterConnectionBridge;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Clients;
import sluice.agent.runtime.Members;
import sluice.agent.runtime.Probe;
import sluice.controller.link.Echoes;
import sluice.controller.site.BridgeLine;
import sluice.policy.match.Client;
import sluice.policy.model.Remedy;

/**
 * A bridge of a cluster, or a core bridge. It is watched, but the broker alone decides where it
 * goes.
 */
final class Crossing implements BridgeLine {
  private final BridgeImpl bridge;
  private final Echoes echoes = new Echoes(System::nanoTime);
  private Client client;
  private @Nullable RemotingConnection watched;
  private @Nullable Listener listener;

  Crossing(BridgeImpl bridge) {
    this.bridge = bridge;
    client = Clients.of(bridge);
  }

  @Override
  public Echoes echoes() {
    return echoes;
  }

  /**
   * A ping states a time to live and comes back unchanged, so one more millisecond marks Sluice's.
   */
  @Override
  public void watch() {
    RemotingConnection connection = bridge.getForwardingConnection();
    if (connection != watched) {
      forget();
      echoes.failed();
      watched = connection;
      if (connection instanceof CoreRemotingConnection) {
        long usual = ((ServerLocator) Members.read(bridge, "serverLocator")).getConnectionTTL();
        client = Clients.of(bridge);
        listener =
            new Listener(
                ((CoreRemotingConnection) connection).getChannel(0, -1),
                usual < 0 ? usual : usual + 1,
                echoes);
        listener.channel.setHandler(listener);
      }
    }
    if (listener == null || connection == null || connection.isDestroyed()) {
      echoes.failed();
    } else if (echoes.startProbe()) {
      listener.channel.sendAndFlush(new Ping(listener.timeToLive));
    }
  }

  void forget() {
    if (listener != null) {
      listener.channel.setHandler(listener.usual);
      listener = null;
    }
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public String name() {
    return bridge.getName().toString();
  }

  @Override
  public String peerId() {
    return Objects.toString(Probe.read(bridge, "targetNodeID"), "");
  }

  @Override
  public @Nullable URI url() {
    return null;
  }

  /**
   * A core bridge carries one queue, and a cluster that does not redistribute leaves backlogs
   * behind.
   */
  @Override
  public int reach() {
    return bridge instanceof ClusterConnectionBridge
            && String.valueOf(Probe.read(bridge, "clusterConnection", "messageLoadBalancingType"))
                .equals("ON_DEMAND")
        ? 1
        : 0;
  }

  @Override
  public boolean isDuplex() {
    return false;
  }

  @Override
  public String obstacle(Remedy remedy) {
    return "Artemis has no way to change a running bridge";
  }

  @Override
  public @Nullable Controls controls() {
    return null;
  }

  private static final class Listener implements ChannelHandler {
    final Channel channel;
    final ChannelHandler usual;
    final long timeToLive;
    private final Echoes echoes;

    Listener(Channel channel, long timeToLive, Echoes echoes) {
      this.channel = channel;
      this.usual = channel.getHandler();
      this.timeToLive = timeToLive;
      this.echoes = echoes;
    }

    @Override
    public void handlePacket(Packet packet) {
      if (packet instanceof Ping && ((Ping) packet).getConnectionTTL() == timeToLive) {
        echoes.answered();
      }
      usual.handlePacket(packet);
    }
  }
}
