package sluice.agent.artemis.adapter.ingress;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.Diverts;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.MessageOrigin;
import sluice.agent.artemis.adapter.PeerBrokers;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.RecentDestinations;
import sluice.enforcement.InboundMessage;
import sluice.enforcement.ProducerGate;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PublishedImportance;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * The gate and state that the producers of one Artemis session share. The session's monitor guards
 * it.
 */
final class GatedProducer extends MessageFields implements InboundMessage {
  private static final SideTable<ServerSession, GatedProducer> ALL = new SideTable<>();

  final ProducerGate producerGate;

  /** Null unless the session speaks CORE. */
  final @Nullable HeldPackets packets;

  /** Null unless the session is on an AMQP broker connection. */
  final @Nullable LinkCredits credits;

  private final Client client;
  private final ProducerGate anonymous = BrokerInternals.ENFORCER.producerGate(Client.UNKNOWN);
  private final WireSize wire;
  private final AtomicBoolean readsPaused = new AtomicBoolean();
  private final RecentDestinations<SimpleString, SendDestination> others =
      new RecentDestinations<>();
  private @Nullable SendDestination last;
  private @Nullable Policy reportedWaived;
  private long transaction = -1;
  private boolean continuesTransaction;

  private GatedProducer(ServerSession session) {
    client = ClientIdentities.ofProducer(session);
    producerGate = BrokerInternals.ENFORCER.producerGate(client);
    String protocol = session.getRemotingConnection().getProtocolName();
    wire = WireSize.of(protocol);
    packets = "CORE".equals(protocol) ? new HeldPackets(producerGate) : null;
    credits =
        PeerBrokers.isOnBrokerConnection(session) ? new LinkCredits(client, producerGate) : null;
  }

  static @Nullable GatedProducer find(ServerSession session) {
    return ALL.get(session);
  }

  static GatedProducer of(ServerSession session) {
    GatedProducer known = find(session);
    return known != null ? known : ALL.put(session, null, new GatedProducer(session));
  }

  void publish(ServerSessionImpl session, Message message, RoutingContext context)
      throws Exception {
    SendDestination target =
        locate(session, message.getAddressSimpleString(), context.getRoutingType());
    if (target == null) {
      MessageOrigin.noteCode(message, 0);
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
    try {
      PolicySnapshot snapshot = BrokerInternals.ENFORCER.snapshot();
      if (snapshot.needsProducers) {
        MessageOrigin.noteProducer(message, client);
      }
      int code = snapshot.ranksPublications ? codeToStore(address) : 0;
      // The broker's own traffic passes no session, and is recognized by having no code.
      MessageOrigin.noteCode(
          message, code == 0 && target.control ? PublishedImportance.STORED_NOTHING : code);
      // Slowing a peer for its least important messages would hold up all its others.
      AddressMemory memory = client.peer ? AddressMemory.AMPLE : target.memory;
      if (BrokerInternals.ENFORCER.gatesProducers(memory) && !overflows(session)) {
        charge(session, address, memory);
      } else if (BrokerInternals.ENFORCER.countsPublications()) {
        producerGate.count(address, this);
      }
    } finally {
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

  /** Only what cannot be worked out again from the message alone needs storing. */
  private int codeToStore(Address address) {
    int code = producerGate.carriedCode(address, this);
    int unknown = anonymous.carriedCode(address, this);
    return code == unknown ? 0 : PublishedImportance.toStore(code, unknown);
  }

  /**
   * Whether the message is let through only because there is no room to hold it. It is then not
   * charged, since that debt could grow without end.
   */
  private boolean overflows(ServerSession session) {
    if (packets != null) {
      return packets.overflows();
    }
    ReadThrottle throttle =
        readsPaused.get() ? ReadThrottle.of(session.getRemotingConnection()) : null;
    return throttle != null && throttle.overflows();
  }

  private void charge(ServerSession session, Address address, AddressMemory memory) {
    ProducerGate gate = credits == null ? producerGate : credits.gateFor(address.name);
    if (!gate.charge(address, this, memory) && (credits == null || gate.isFarAhead())) {
      hold(session, gate);
    }

    Policy waived = client.peer ? gate.waivedLimit(address) : null;
    if (waived != null && waived != reportedWaived) {
      reportedWaived = waived;
      Log.waivedBetweenBrokers(waived.name);
    }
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
