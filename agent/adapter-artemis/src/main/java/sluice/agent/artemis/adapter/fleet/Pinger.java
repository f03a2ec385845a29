package sluice.agent.artemis.adapter.fleet;

import org.apache.activemq.artemis.core.protocol.core.Channel;
import org.apache.activemq.artemis.core.protocol.core.ChannelHandler;
import org.apache.activemq.artemis.core.protocol.core.CoreRemotingConnection;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.Ping;
import sluice.spi.fleet.DelayRecorder;

/**
 * Measures the round trip to another broker with CORE pings. A ping states a time to live and comes
 * back unchanged, so one more millisecond marks Sluice's own.
 */
final class Pinger implements ChannelHandler {
  final CoreRemotingConnection connection;
  private final Channel channel;
  private final ChannelHandler usual;
  private final long timeToLive;
  private final DelayRecorder delays;

  private Pinger(CoreRemotingConnection connection, long usualTimeToLive, DelayRecorder delays) {
    this.connection = connection;
    this.channel = connection.getChannel(0, -1);
    this.usual = channel.getHandler();
    this.timeToLive = usualTimeToLive < 0 ? usualTimeToLive : usualTimeToLive + 1;
    this.delays = delays;
  }

  static Pinger on(CoreRemotingConnection connection, long usualTimeToLive, DelayRecorder delays) {
    Pinger pinger = new Pinger(connection, usualTimeToLive, delays);
    pinger.channel.setHandler(pinger);
    return pinger;
  }

  void ping() {
    try {
      channel.sendAndFlush(new Ping(timeToLive));
    } catch (RuntimeException closing) {
      delays.failed();
    }
  }

  void remove() {
    channel.setHandler(usual);
  }

  @Override
  public void handlePacket(Packet packet) {
    if (packet instanceof Ping && ((Ping) packet).getConnectionTTL() == timeToLive) {
      delays.answered();
    }
    usual.handlePacket(packet);
  }
}
