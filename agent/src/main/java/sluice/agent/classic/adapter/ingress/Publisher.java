package sluice.agent.classic.adapter.ingress;

import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.Clients;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.Whereabouts;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Recent;
import sluice.agent.runtime.SideTable;
import sluice.enforcement.Gauge;
import sluice.enforcement.Intake;
import sluice.enforcement.Publication;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.model.Policy;
import sluice.policy.resolve.Carried;

/** What Sluice keeps for one producer. A JMS producer sends from one thread at a time. */
final class Publisher extends MessageFields implements Publication {
  private static final int MOST_GATES = 256;

  /** Slowing a peer for its least important messages would hold up all its others. */
  private static final Gauge AMPLE = Gauge.UNLIMITED;

  private static final SideTable<ProducerBrokerExchange, Publisher> ALL = new SideTable<>();

  final Client client;
  private final Intake intake;

  /**
   * For a bridge that is not a known peer's, a gate for each destination, so that a limit on one
   * does not hold up the others. Else null.
   */
  private final @Nullable Map<ActiveMQDestination, Intake> byDestination;

  private final Intake anonymous = Internals.ENFORCER.intake(Client.UNKNOWN);
  private final WireSize wire;
  private final Recent<ActiveMQDestination, Whereabouts> others = new Recent<>();
  private Whereabouts last;
  private @Nullable Policy reportedWaived;
  private @Nullable Object transaction;
  private boolean continuesTransaction;

  private Publisher(ConnectionContext context, Message first) {
    client = Clients.ofProducer(context, first);
    byDestination = !client.peer && Bridges.isForwarded(context, first) ? new HashMap<>() : null;
    intake = Internals.ENFORCER.intake(client);
    wire = WireSize.of(context);
    last = new Whereabouts(first.getDestination());
  }

  static @Nullable Publisher find(ProducerBrokerExchange exchange) {
    return ALL.get(exchange);
  }

  static Publisher of(ProducerBrokerExchange exchange, Message message) {
    Publisher known = ALL.get(exchange);
    return known != null
        ? known
        : ALL.put(exchange, null, new Publisher(exchange.getConnectionContext(), message));
  }

  /** The gate at which the message is charged. */
  synchronized Intake gateOf(Message message) {
    ActiveMQDestination name = message.getDestination();
    return byDestination == null
            || (byDestination.size() >= MOST_GATES && !byDestination.containsKey(name))
        ? intake
        : byDestination.computeIfAbsent(name, any -> Internals.ENFORCER.intake(client));
  }

  /**
   * Whether its connection must pause if this send leaves it in debt. A bridge carries other
   * traffic too, so it may run ahead by more than its prefetch; late answers then slow only that
   * destination.
   */
  boolean pausesFor(Intake gate, boolean answered) {
    return byDestination != null ? gate.isFarAhead() : !answered || gate.owes();
  }

  synchronized boolean owes() {
    return intake.owes()
        || (byDestination != null && byDestination.values().stream().anyMatch(Intake::owes));
  }

  synchronized int carriedCodeOf(Message message) {
    ActiveMQDestination name = message.getDestination();
    lookAt(message);
    try {
      Address address =
          whereabouts(name.isComposite() ? name.getCompositeDestinations()[0] : name).address;
      int code = intake.carriedCode(address, this);
      return code != 0 ? code : Carried.toStore(code, anonymous.carriedCode(address, this));
    } finally {
      lookAt(null);
    }
  }

  /**
   * Whether the producer may go straight on. A message to several destinations counts for each.
   * With no gauge it is only counted.
   */
  synchronized boolean charge(Message message, @Nullable Gauge memory) {
    ActiveMQDestination name = message.getDestination();
    continuesTransaction = transaction != null && transaction.equals(message.getTransactionId());
    transaction = message.getTransactionId();
    lookAt(message);
    try {
      if (!name.isComposite()) {
        return charge(name, memory);
      }
      boolean free = true;
      for (ActiveMQDestination each : name.getCompositeDestinations()) {
        free &= charge(each, memory);
      }
      return free;
    } finally {
      lookAt(null);
    }
  }

  @Override
  public long wireBytes() {
    return wire.ofSent(message());
  }

  @Override
  public boolean continuesTransaction() {
    return continuesTransaction;
  }

  private boolean charge(ActiveMQDestination name, @Nullable Gauge memory) {
    Whereabouts where = whereabouts(name);
    if (where.isControl(message())) {
      return true;
    }
    if (memory == null) {
      intake.count(where.address, this);
      return true;
    }
    if (!client.peer) {
      return gateOf(message()).charge(where.address, this, memory);
    }
    Policy waived = intake.waivedLimit(where.address);
    if (waived != null && waived != reportedWaived) {
      reportedWaived = waived;
      Log.waivedBetweenBrokers(waived.name);
    }
    return intake.charge(where.address, this, AMPLE);
  }

  private Whereabouts whereabouts(ActiveMQDestination name) {
    if (!last.isFor(name)) {
      last = others.of(name, Whereabouts::new);
    }
    return last;
  }
}
