package sluice.agent.qpid.adapter.ingress;

import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import org.apache.qpid.server.message.ServerMessage;
import org.apache.qpid.server.protocol.v1_0.Delivery;
import org.apache.qpid.server.protocol.v1_0.ReceivingDestination;
import org.apache.qpid.server.protocol.v1_0.StandardReceivingLinkEndpoint;
import org.apache.qpid.server.protocol.v1_0.UnroutableMessageException;
import org.apache.qpid.server.protocol.v1_0.type.UnsignedInteger;
import org.apache.qpid.server.protocol.v1_0.type.transport.Flow;
import org.apache.qpid.server.security.SecurityToken;
import org.apache.qpid.server.session.AMQPSession;
import org.apache.qpid.server.txn.ServerTransaction;
import org.jspecify.annotations.Nullable;
import sluice.agent.qpid.adapter.ClientIdentities;
import sluice.agent.reflect.SideTable;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.MemoryGauge;

/** Hooks that charge an AMQP 1.0 producer for its messages, and decide what credit it is given. */
public final class LinkHooks {
  private static final SideTable<Object, GatedLink> LINKS = new SideTable<>();
  private static final SideTable<AMQPSession<?, ?>, ManagedProducer> PRODUCERS = new SideTable<>();

  private LinkHooks() {}

  /** The broker takes the message first, so Sluice never holds one. */
  public static void send(
      ReceivingDestination destination,
      ServerMessage<?> message,
      ServerTransaction transaction,
      SecurityToken token,
      StandardReceivingLinkEndpoint link)
      throws UnroutableMessageException {
    destination.send(message, transaction, token);
    try {
      if (RUNTIME.wantsPublications(MemoryGauge.UNLIMITED)) {
        gatedOf(link).offer(link, message);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a producer", fault);
    }
  }

  /** The broker puts a link's credit into a frame for the client. Its own count stays as it is. */
  public static void grant(Flow frame, @Nullable UnsignedInteger credit, Object link) {
    frame.setLinkCredit(credit);
    try {
      if (credit != null
          && link instanceof StandardReceivingLinkEndpoint
          && (RUNTIME.features().pacesProducers() || LINKS.get(link) != null)) {
        GatedLink gated = gatedOf((StandardReceivingLinkEndpoint) link);
        frame.setLinkCredit(UnsignedInteger.valueOf(gated.creditToGrant(credit.longValue())));
      }
    } catch (Throwable fault) {
      LOG.fault("a producer's credit", fault);
    }
  }

  /** The broker asks this about each frame of a message, whatever then becomes of the message. */
  public static boolean isAborted(Delivery delivery, Object link) {
    boolean isAborted = delivery.isAborted();
    try {
      GatedLink gated = LINKS.get(link);
      if (gated != null) {
        gated.received(isAborted);
      }
    } catch (Throwable fault) {
      LOG.fault("a producer's credit", fault);
    }
    return isAborted;
  }

  private static GatedLink gatedOf(StandardReceivingLinkEndpoint link) {
    GatedLink known = LINKS.get(link);
    return known != null
        ? known
        : LINKS.put(link, null, new GatedLink(link, producerOf(link.getSession())));
  }

  /** A session's links share their debts, or a new link for each message would escape them. */
  private static ManagedProducer producerOf(AMQPSession<?, ?> session) {
    ManagedProducer known = PRODUCERS.get(session);
    return known != null
        ? known
        : PRODUCERS.put(session, null, RUNTIME.newProducer(ClientIdentities.of(session)));
  }
}
