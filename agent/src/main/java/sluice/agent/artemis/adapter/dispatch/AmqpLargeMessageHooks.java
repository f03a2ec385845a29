package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.spi.core.remoting.ReadyListener;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Members;

/**
 * A large AMQP message goes to an AMQP client in frames. Each waits its turn, so others can get in
 * between. The classes that write it differ between versions, and are reached by name.
 */
public final class AmqpLargeMessageHooks {
  private AmqpLargeMessageHooks() {}

  /** A refused frame looks like a full socket, after which the listener resumes the message. */
  public static boolean isWritableAndAdmitted(
      Object connection, ReadyListener resume, Object writer) {
    if (!(Boolean)
        requireNonNull(
            Members.call(
                Members.method(connection.getClass(), "flowControl"), connection, resume))) {
      return false;
    }
    try {
      Outlet outlet = outletOf(writer);
      if (outlet == null) {
        return true;
      }
      MessageReference reference = (MessageReference) Members.read(writer, "reference");
      long left = WireSize.bodyOf(reference.getMessage()) - (Long) Members.read(writer, "position");
      return outlet.admitsFrame(reference, Math.max(1, left), resume::readyForWriting);
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      return true;
    }
  }

  public static int frameBytes(Object transport, Object writer) {
    int usual =
        (Integer)
            requireNonNull(
                Members.call(
                    Members.method(transport.getClass(), "getOutboundFrameSizeLimit"), transport));
    try {
      Outlet outlet = outletOf(writer);
      return outlet == null ? usual : outlet.frameBytes(usual);
    } catch (Throwable fault) {
      Log.fault("a large message's gate", fault);
      return usual;
    }
  }

  private static @Nullable Outlet outletOf(Object writer) {
    if (!Internals.ENFORCER.gatesConsumers()) {
      return null;
    }
    Object sender =
        Members.read(writer, writer.getClass().isMemberClass() ? "this$0" : "serverSender");
    return Outlets.find((ServerConsumerImpl) Members.read(sender, "brokerConsumer"));
  }
}
