package sluice.agent.artemis.adapter.ingress;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import io.netty.channel.Channel;
import io.netty.util.AttributeKey;
import org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnection;
import org.apache.activemq.artemis.spi.core.remoting.Connection;
import sluice.agent.instrument.ForReleases;

/**
 * A hook that notes when the broker stops reading an OpenWire producer for lack of memory, so that
 * a {@link ReadThrottle} does not undo that. Later releases keep such a note themselves.
 */
@ForReleases(since = "2.16", before = "2.19")
public final class BlockedReadHooks {
  private static final AttributeKey<Boolean> READS = AttributeKey.valueOf("sluice.brokerReads");

  private BlockedReadHooks() {}

  public static void setAutoRead(Connection transport, boolean reads, Object session) {
    try {
      if (transport instanceof NettyConnection) {
        ((NettyConnection) transport).getNettyChannel().attr(READS).set(reads);
      }
    } catch (Throwable fault) {
      LOG.fault("pausing a connection", fault);
    }
    transport.setAutoRead(reads);
  }

  static boolean isBlocked(Channel channel) {
    return Boolean.FALSE.equals(channel.attr(READS).get());
  }
}
