package sluice.agent.artemis.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.spi.core.remoting.ReadyListener;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.RequiredMembers;

/**
 * Hooks that gate each frame of a large AMQP message on its way to an AMQP client, so that other
 * messages can go in between. The broker's classes that write the frames differ between versions,
 * and are reached by name.
 */
public final class AmqpLargeMessageHooks {
  private static final String WRITER = PackagePrefixes.AMQP + "proton.AMQPLargeMessageWriter";
  private static final String OLD_WRITER =
      PackagePrefixes.AMQP + "proton.ProtonServerSenderContext$LargeMessageDeliveryContext";

  private AmqpLargeMessageHooks() {}

  /** A refused frame looks like a full socket, after which the listener resumes the message. */
  public static boolean isWritableAndAdmitted(
      Object connection, ReadyListener resume, Object writer) {
    if (!(Boolean)
        requireNonNull(
            RequiredMembers.call(
                RequiredMembers.method(
                    connection.getClass(),
                    PackagePrefixes.AMQP + "proton.AMQPConnectionContext#flowControl()"),
                connection,
                resume))) {
      return false;
    }
    try {
      GatedConsumer gated = gatedConsumerOf(writer);
      if (gated == null) {
        return true;
      }
      MessageReference reference =
          (MessageReference)
              RequiredMembers.read(
                  writer, isOld(writer) ? OLD_WRITER + "#reference" : WRITER + "#reference");
      long left =
          WireSize.bodyOf(reference.getMessage())
              - (Long)
                  RequiredMembers.read(
                      writer, isOld(writer) ? OLD_WRITER + "#position" : WRITER + "#position");
      return gated.admitsFrame(reference, Math.max(1, left), resume::readyForWriting);
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
      return true;
    }
  }

  public static int frameBytes(Object transport, Object writer) {
    int usual =
        (Integer)
            requireNonNull(
                RequiredMembers.call(
                    RequiredMembers.method(
                        transport.getClass(),
                        PackagePrefixes.PROTON + "TransportImpl#getOutboundFrameSizeLimit()"),
                    transport));
    try {
      GatedConsumer gated = gatedConsumerOf(writer);
      return gated == null ? usual : gated.frameBytes(usual);
    } catch (Throwable fault) {
      LOG.fault("pacing a large message", fault);
      return usual;
    }
  }

  /** Whether it is the writer of the releases before 2.32. */
  private static boolean isOld(Object writer) {
    return writer.getClass().isMemberClass();
  }

  private static @Nullable GatedConsumer gatedConsumerOf(Object writer) {
    if (!RUNTIME.features().gatesConsumers()) {
      return null;
    }
    Object sender =
        RequiredMembers.read(
            writer, isOld(writer) ? OLD_WRITER + "#this$0" : WRITER + "#serverSender");
    return GatedConsumers.find(
        (ServerConsumerImpl)
            RequiredMembers.read(
                sender, PackagePrefixes.AMQP + "proton.ProtonServerSenderContext#brokerConsumer"));
  }
}
