package sluice.agent.artemis.adapter.ingress;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AmqpLinkMark;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.CarriedAge;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.Diverts;
import sluice.agent.artemis.adapter.LinkMark;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.MessageOrigin;
import sluice.agent.artemis.adapter.PeerBrokers;
import sluice.agent.artemis.adapter.QueueInspector;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.spi.PolicyFeatures;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.ingress.RecentDestinations;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * The gate and state that the producers of one Artemis session share. The session's monitor guards
 * it.
 */
final class GatedProducer extends MessageFields implements InboundMessage {
  private static final SideTable<ServerSession, GatedProducer> ALL = new SideTable<>();

  private final ManagedProducer managed;

  /** Null unless the session speaks CORE. */
  final @Nullable HeldPackets packets;

  /** Null unless the session is on an AMQP broker connection. */
  final @Nullable LinkCredits credits;

  private final Client client;

  private final WireSize wire;
  private final AtomicBoolean readsPaused = new AtomicBoolean();
  private final RecentDestinations<SimpleString, SendDestination> others =
      new RecentDestinations<>();
  private @Nullable SendDestination last;

  /** The session, while it publishes. It is this object's weak key. */
  private @Nullable ServerSession sending;

  private long transaction = -1;
  private boolean continuesTransaction;

  private GatedProducer(ServerSession session, Message first) {
    client = ClientIdentities.ofProducer(session, first);
    QueueInspector.offer(BrokerInternals.serverOf((ServerSessionImpl) session));
    managed = RUNTIME.newProducer(client);
    String protocol = session.getRemotingConnection().getProtocolName();
    wire = WireSize.of(protocol);
    packets = "CORE".equals(protocol) ? new HeldPackets(managed.gate()) : null;
    credits = PeerBrokers.isOnBrokerConnection(session) ? new LinkCredits(managed) : null;
  }

  static @Nullable GatedProducer find(ServerSession session) {
    return ALL.get(session);
  }

  static GatedProducer of(ServerSession session, Message message) {
    GatedProducer known = find(session);
    return known != null ? known : ALL.put(session, null, new GatedProducer(session, message));
  }

  void publish(ServerSessionImpl session, Message message, RoutingContext context)
      throws Exception {
    SendDestination target =
        locate(session, message.getAddressSimpleString(), context.getRoutingType());
    if (target == null) {
      MessageOrigin.noteCode(message, 0);
      CarriedAge.note(message, 0);
      return;
    }
    if (!client.peer) {
      Diverts.distrustHeaders(message);
    }

    Address address = target.address;
    long present = context.getTransaction() == null ? -1 : context.getTransaction().getID();
    continuesTransaction = present != -1 && present == transaction;
    transaction = present;
    lookAt(message, 0);
    sending = session;
    try {
      noteOrigin(message, target);
      ProducerGate gate = credits == null ? managed.gate() : credits.gateFor(address.name);
      if (!gate.offer(address, this, target.memory) && (credits == null || gate.isFarAhead())) {
        hold(session, gate);
      }
    } finally {
      sending = null;
      lookAt(null, 0);
    }
  }

  @Override
  public long wireBytes() {
    return wire.of(message());
  }

  @Override
  public boolean continuesTransaction() {
    return continuesTransaction;
  }

  @Override
  public boolean canHoldProducer() {
    if (packets != null) {
      return !packets.overflows();
    }
    ReadThrottle throttle =
        readsPaused.get() ? ReadThrottle.of(requireNonNull(sending).getRemotingConnection()) : null;
    return throttle == null || !throttle.overflows();
  }

  /**
   * Stores the message's importance and age: as a peer has marked them, or else as they are here.
   */
  private void noteOrigin(Message message, SendDestination target) {
    PolicyFeatures features = RUNTIME.features();
    long mark = LinkMark.NONE;
    if (managed.isPeer(target.address)) {
      MessageOrigin.noteForwarded(message);
      mark = credits == null ? LinkMark.on(message) : AmqpLinkMark.on(message);
    }
    int carried = features.ranksPublications() ? LinkMark.codeOf(mark) : 0;
    if (features.needsProducers()) {
      MessageOrigin.noteProducer(message, carried != 0 ? Client.UNKNOWN : client);
    }
    CarriedAge.note(message, features.usesAges() ? LinkMark.ageMillisOf(mark) : 0);
    int code = carried != 0 ? carried : managed.importanceCode(target.address, this, true);
    // The broker's own traffic passes no session, and is recognized by having no code.
    MessageOrigin.noteCode(
        message, code == 0 && target.control ? ManagedProducer.NO_IMPORTANCE_CODE : code);
  }

  private void hold(ServerSession session, ProducerGate gate) {
    if (packets != null) {
      HeldPackets.markInUse();
      return;
    }
    ReadThrottle throttle = ReadThrottle.of(session.getRemotingConnection());
    if (throttle != null) {
      throttle.narrowTo(wireBytes());
      if (readsPaused.compareAndSet(false, true)) {
        throttle.pause();
        gate.whenPaid(
            () -> {
              readsPaused.set(false);
              throttle.resume();
            });
      }
    }
  }

  /** Null for a message that names no address. */
  private @Nullable SendDestination locate(
      ServerSessionImpl session, @Nullable SimpleString name, @Nullable RoutingType type)
      throws Exception {
    if (name == null) {
      return null;
    }
    SendDestination known = last != null && last.name.equals(name) ? last : others.get(name);
    last =
        known != null && known.isCurrentFor(type)
            ? known
            : others.put(name, new SendDestination(BrokerInternals.serverOf(session), name, type));
    return last;
  }
}
