package sluice.agent.artemis.adapter.ingress;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.reflect.Field;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.postoffice.PostOffice;
import org.apache.activemq.artemis.core.postoffice.RoutingStatus;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.ServerSessionPacketHandler;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.CarriedAge;
import sluice.agent.artemis.adapter.Diverts;
import sluice.agent.artemis.adapter.MessageOrigin;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;

/**
 * Hooks that slow the producers that exceed their limits. A CORE session in debt has its next send
 * delayed, so its credits are not renewed and the client waits, as under the broker's own flow
 * control. A link of an AMQP broker connection gets no new credit. For other protocols the
 * connection is not read. No thread waits.
 */
public final class SendHooks {
  private static final Field SESSION =
      RequiredMembers.field(ServerSessionPacketHandler.class, "session");

  /** Found at first use, since not every installation has the AMQP classes. */
  private static volatile @Nullable Field sessionOfCallback;

  private SendHooks() {}

  public static RoutingStatus route(
      PostOffice postOffice,
      Message message,
      RoutingContext context,
      boolean direct,
      ServerSessionImpl session)
      throws Exception {
    try {
      if (RUNTIME.features().watchesProducers() || RUNTIME.features().gatesConsumers()) {
        GatedProducer.of(session, message).publish(session, message, context);
      } else {
        // A later policy would trust an importance or age that the client has put there.
        MessageOrigin.noteCode(message, 0);
        CarriedAge.note(message, 0);
        Diverts.distrustHeaders(message);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a producer", fault);
    }
    return postOffice.route(message, context, direct);
  }

  /**
   * True if an AMQP link's new credit was delayed. A link passes the same {@code grant} every time,
   * so that identifies it.
   */
  public static boolean putsOffCredit(
      Object callback, @Nullable SimpleString address, Runnable grant) {
    if (!LinkCredits.isInUse()) {
      return false;
    }
    try {
      ServerSession session = sessionOf(callback);
      GatedProducer producer = session == null ? null : GatedProducer.find(session);
      return producer != null
          && producer.credits != null
          && producer.credits.delaysCredit(
              address, grant, () -> askAgain(callback, address, grant));
    } catch (Throwable fault) {
      LOG.fault("a link's credit", fault);
      return false;
    }
  }

  /** The broker grants credit only on the connection's own thread. */
  private static void askAgain(Object callback, @Nullable SimpleString address, Runnable grant) {
    Object connection =
        RequiredMembers.read(
            callback, PackagePrefixes.AMQP + "broker.AMQPSessionCallback#connection");
    Runnable flow =
        () -> {
          try {
            RequiredMembers.method(
                    callback.getClass(), PackagePrefixes.AMQP + "broker.AMQPSessionCallback#flow()")
                .invoke(callback, address, grant);
          } catch (ReflectiveOperationException | LinkageError fault) {
            LOG.fault("a link's credit", fault);
            grant.run();
          }
        };
    RequiredMembers.call(
        RequiredMembers.method(
            connection.getClass(),
            PackagePrefixes.AMQP + "proton.AMQPConnectionContext#runLater()"),
        connection,
        flow);
  }

  /**
   * True if the broker must skip the packet, because it is held or has been handled in order with
   * the held ones.
   */
  public static boolean takesPacket(ServerSessionPacketHandler handler, Packet packet) {
    HeldPackets held = packetsOf(handler);
    return held != null && held.takes(handler, packet);
  }

  /** A client that reattaches sends again whatever was not handled, so nothing may be left over. */
  public static void reattaching(
      ServerSessionPacketHandler handler, Object connection, int lastReceived) {
    HeldPackets held = packetsOf(handler);
    if (held != null) {
      held.leaveToClient(handler);
    }
  }

  /** The broker handles all that it has received before it closes a failed session. */
  public static void closing(ServerSessionPacketHandler handler) {
    if (packetsOf(handler) != null) {
      HeldPackets.flush(handler);
    }
  }

  private static @Nullable ServerSession sessionOf(Object callback) {
    Field field = sessionOfCallback;
    if (field == null) {
      field =
          RequiredMembers.field(
              callback.getClass(),
              PackagePrefixes.AMQP + "broker.AMQPSessionCallback#serverSession");
      sessionOfCallback = field;
    }
    return (ServerSession) RequiredMembers.readOrNull(field, callback);
  }

  private static @Nullable HeldPackets packetsOf(ServerSessionPacketHandler handler) {
    GatedProducer producer =
        HeldPackets.isInUse()
            ? GatedProducer.find((ServerSession) RequiredMembers.read(SESSION, handler))
            : null;
    return producer == null ? null : producer.packets;
  }
}
