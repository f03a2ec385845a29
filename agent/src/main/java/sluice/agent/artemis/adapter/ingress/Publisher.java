package sluice.agent.artemis.adapter.ingress;

import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Clients;
import sluice.agent.artemis.adapter.Diverts;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.Peers;
import sluice.agent.artemis.adapter.Provenance;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Recent;
import sluice.agent.runtime.SideTable;
import sluice.enforcement.Intake;
import sluice.enforcement.Publication;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.model.Policy;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Carried;

/** What Sluice keeps for the producers of one session. The session's monitor guards it. */
final class Publisher extends MessageFields implements Publication {
  private static final SideTable<ServerSession, Publisher> ALL = new SideTable<>();

  final Intake intake;

  /** Null unless the session speaks CORE. */
  final @Nullable HeldPackets packets;

  /** Null unless the session is on an AMQP broker connection. */
  final @Nullable LinkCredits credits;

  private final Client client;
  private final Intake anonymous = Internals.ENFORCER.intake(Client.UNKNOWN);
  private final WireSize wire;
  private final AtomicBoolean valveShut = new AtomicBoolean();
  private final Recent<SimpleString, Recipient> others = new Recent<>();
  private @Nullable Recipient last;
  private @Nullable Policy reportedWaived;
  private long transaction = -1;
  private boolean continuesTransaction;

  private Publisher(ServerSession session) {
    client = Clients.ofProducer(session);
    intake = Internals.ENFORCER.intake(client);
    String protocol = session.getRemotingConnection().getProtocolName();
    wire = WireSize.of(protocol);
    packets = "CORE".equals(protocol) ? new HeldPackets(intake) : null;
    credits = Peers.isOnBrokerConnection(session) ? new LinkCredits(client, intake) : null;
  }

  static @Nullable Publisher find(ServerSession session) {
    return ALL.get(session);
  }

  static Publisher of(ServerSession session) {
    Publisher known = find(session);
    return known != null ? known : ALL.put(session, null, new Publisher(session));
  }

  void publish(ServerSessionImpl session, Message message, RoutingContext context)
      throws Exception {
    Recipient target = locate(session, message.getAddressSimpleString(), context.getRoutingType());
    if (target == null) {
      Provenance.noteCode(message, 0);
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
      Snapshot snapshot = Internals.ENFORCER.snapshot();
      if (snapshot.needsProducers) {
        Provenance.noteProducer(message, client);
      }
      int code = snapshot.ranksPublications ? codeToStore(address) : 0;
      // The broker's own traffic passes no session, and is told by having no code.
      Provenance.noteCode(message, code == 0 && target.control ? Carried.STORED_NOTHING : code);
      // Slowing a peer for its least important messages would hold up all its others.
      AddressMemory memory = client.peer ? AddressMemory.AMPLE : target.memory;
      if (Internals.ENFORCER.gatesProducers(memory) && !overflows(session)) {
        charge(session, address, memory);
      } else if (Internals.ENFORCER.countsPublications()) {
        intake.count(address, this);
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
    int code = intake.carriedCode(address, this);
    int unknown = anonymous.carriedCode(address, this);
    return code == unknown ? 0 : Carried.toStore(code, unknown);
  }

  /** A message that overflows is not charged, since that debt could grow without end. */
  private boolean overflows(ServerSession session) {
    if (packets != null) {
      return packets.overflows();
    }
    Valve valve = valveShut.get() ? Valve.of(session.getRemotingConnection()) : null;
    return valve != null && valve.overflows();
  }

  private void charge(ServerSession session, Address address, AddressMemory memory) {
    Intake gate = credits == null ? intake : credits.intakeFor(address.name);
    if (!gate.charge(address, this, memory) && (credits == null || gate.isFarAhead())) {
      hold(session, gate);
    }

    Policy waived = client.peer ? gate.waivedLimit(address) : null;
    if (waived != null && waived != reportedWaived) {
      reportedWaived = waived;
      Log.waivedBetweenBrokers(waived.name);
    }
  }

  private void hold(ServerSession session, Intake gate) {
    if (packets != null) {
      HeldPackets.markInUse();
      return;
    }
    Valve valve = Valve.of(session.getRemotingConnection());
    if (valve != null) {
      valve.narrowTo(wireBytes());
      if (valveShut.compareAndSet(false, true)) {
        valve.shut();
        gate.whenPaid(
            () -> {
              valveShut.set(false);
              valve.open();
            });
      }
    }
  }

  /** Null for a message that names no address. */
  private @Nullable Recipient locate(
      ServerSessionImpl session, @Nullable SimpleString name, @Nullable RoutingType type)
      throws Exception {
    if (name == null) {
      return null;
    }
    Recipient known = last != null && last.name.equals(name) ? last : others.get(name);
    last =
        known != null && known.isCurrentFor(type)
            ? known
            : others.put(name, new Recipient(Internals.serverOf(session), name, type));
    return last;
  }
}
