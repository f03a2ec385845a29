package sluice.agent.classic.adapter.ingress;

import java.util.HashMap;
import java.util.Map;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.Bridges;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.RecentDestinations;
import sluice.enforcement.InboundMessage;
import sluice.enforcement.MemoryGauge;
import sluice.enforcement.ProducerGate;
import sluice.policy.model.Policy;
import sluice.policy.resolve.PublishedImportance;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Sluice's state for one producer: its identity and its gates. It also presents the message being
 * sent to those gates. A JMS producer sends from one thread at a time.
 */
final class GatedProducer extends MessageFields implements InboundMessage {
  private static final int MOST_GATES = 256;

  /**
   * The memory gauge for a peer broker, which never runs short. Slowing a peer for its least
   * important messages would hold up all its others.
   */
  private static final MemoryGauge AMPLE = MemoryGauge.UNLIMITED;

  private static final SideTable<ProducerBrokerExchange, GatedProducer> ALL = new SideTable<>();

  final Client client;
  private final ProducerGate producerGate;

  /**
   * For a bridge that is not a known peer's, a gate for each destination, so that a limit on one
   * does not hold up the others. Else null.
   */
  private final @Nullable Map<ActiveMQDestination, ProducerGate> byDestination;

  private final ProducerGate anonymous = BrokerInternals.ENFORCER.producerGate(Client.UNKNOWN);
  private final WireSize wire;
  private final RecentDestinations<ActiveMQDestination, MessageLocation> others =
      new RecentDestinations<>();
  private MessageLocation last;
  private @Nullable Policy reportedWaived;
  private @Nullable Object transaction;
  private boolean continuesTransaction;

  private GatedProducer(ConnectionContext context, Message first) {
    client = ClientIdentities.ofProducer(context, first);
    byDestination = !client.peer && Bridges.isForwarded(context, first) ? new HashMap<>() : null;
    producerGate = BrokerInternals.ENFORCER.producerGate(client);
    wire = WireSize.of(context);
    last = new MessageLocation(first.getDestination());
  }

  static @Nullable GatedProducer find(ProducerBrokerExchange exchange) {
    return ALL.get(exchange);
  }

  static GatedProducer of(ProducerBrokerExchange exchange, Message message) {
    GatedProducer known = ALL.get(exchange);
    return known != null
        ? known
        : ALL.put(exchange, null, new GatedProducer(exchange.getConnectionContext(), message));
  }

  /** The gate at which the message is charged. */
  synchronized ProducerGate gateOf(Message message) {
    ActiveMQDestination name = message.getDestination();
    return byDestination == null
            || (byDestination.size() >= MOST_GATES && !byDestination.containsKey(name))
        ? producerGate
        : byDestination.computeIfAbsent(name, any -> BrokerInternals.ENFORCER.producerGate(client));
  }

  /**
   * Whether its connection must pause if this send leaves it in debt. A bridge carries other
   * traffic too, so it may run ahead by more than its prefetch; late answers then slow only that
   * destination.
   */
  boolean pausesFor(ProducerGate gate, boolean answered) {
    return byDestination != null ? gate.isFarAhead() : !answered || gate.owes();
  }

  synchronized boolean owes() {
    return producerGate.owes()
        || (byDestination != null && byDestination.values().stream().anyMatch(ProducerGate::owes));
  }

  synchronized int carriedCodeOf(Message message) {
    ActiveMQDestination name = message.getDestination();
    lookAt(message);
    try {
      Address address =
          messageLocation(name.isComposite() ? name.getCompositeDestinations()[0] : name).address;
      int code = producerGate.carriedCode(address, this);
      return code != 0
          ? code
          : PublishedImportance.toStore(code, anonymous.carriedCode(address, this));
    } finally {
      lookAt(null);
    }
  }

  /**
   * Charges the message, and returns whether the producer may go straight on. A message to several
   * destinations counts for each. With no gauge it is only counted.
   */
  synchronized boolean charge(Message message, @Nullable MemoryGauge memory) {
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

  private boolean charge(ActiveMQDestination name, @Nullable MemoryGauge memory) {
    MessageLocation where = messageLocation(name);
    if (where.isControl(message())) {
      return true;
    }
    if (memory == null) {
      producerGate.count(where.address, this);
      return true;
    }
    if (!client.peer) {
      return gateOf(message()).charge(where.address, this, memory);
    }
    Policy waived = producerGate.waivedLimit(where.address);
    if (waived != null && waived != reportedWaived) {
      reportedWaived = waived;
      Log.waivedBetweenBrokers(waived.name);
    }
    return producerGate.charge(where.address, this, AMPLE);
  }

  private MessageLocation messageLocation(ActiveMQDestination name) {
    if (!last.isFor(name)) {
      last = others.of(name, MessageLocation::new);
    }
    return last;
  }
}
