package sluice.agent.artemis.adapter.ingress;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import java.util.Map;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.apache.activemq.artemis.utils.actors.ProcessorBase;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/**
 * Checks whether the broker has handled all the commands that it has read from one connection and
 * queued for another thread.
 */
final class PendingCommands {
  private PendingCommands() {}

  static boolean areHandled(RemotingConnection connection, Channel channel) {
    try {
      boolean handled = isIdle(fieldOf(connection, "openWireActor"));
      for (Map.Entry<String, ChannelHandler> each : channel.pipeline()) {
        handled &= isIdle(fieldOf(each.getValue(), "mqttMessageActor"));
      }
      return handled;
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("closing a paused connection", fault);
      return true;
    }
  }

  private static @Nullable Object fieldOf(Object owner, String name) {
    return RequiredMembers.has(owner.getClass(), name)
        ? RequiredMembers.readOrNull(RequiredMembers.field(owner.getClass(), name), owner)
        : null;
  }

  private static boolean isIdle(@Nullable Object actor) {
    return !(actor instanceof ProcessorBase)
        || (((ProcessorBase<?>) actor).remaining() == 0 && ((ProcessorBase<?>) actor).isFlushed());
  }
}
