package sluice.agent.classic.adapter.ingress;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.MessageLocation;
import sluice.agent.classic.adapter.WireSize;
import sluice.agent.reflect.SideTable;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.ingress.RecentDestinations;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Sluice's state for one producer: its identity and its gates. It also presents the message being
 * sent to those gates. A JMS producer sends from one thread at a time.
 */
final class GatedProducer extends MessageFields implements InboundMessage {

  private static final SideTable<ProducerBrokerExchange, GatedProducer> ALL = new SideTable<>();

  final Client client;
  private final ManagedProducer managed;

  /**
   * Whether it is a bridge that is not a known peer's. A limit on one of its destinations must not
   * hold up the others.
   */
  private final boolean gatesEachDestination;

  private final WireSize wire;
  private final RecentDestinations<ActiveMQDestination, MessageLocation> others =
      new RecentDestinations<>();
  private MessageLocation last;

  private @Nullable Object transaction;
  private boolean continuesTransaction;

  private GatedProducer(ConnectionContext context, Message first) {
    client = ClientIdentities.ofProducer(context, first);
    gatesEachDestination = client.claimsToBeBroker;
    managed = RUNTIME.newProducer(client);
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
  ProducerGate gateOf(Message message) {
    return gatesEachDestination ? managed.gateFor(message.getDestination()) : managed.gate();
  }

  /**
   * Whether its connection must pause if this send leaves it in debt. A bridge carries other
   * traffic too, so it may run ahead by more than its prefetch; late answers then slow only that
   * destination.
   */
  boolean pausesFor(ProducerGate gate, boolean answered) {
    return gatesEachDestination ? gate.isFarAhead() : !answered || gate.owes();
  }

  synchronized boolean isPeer() {
    return managed.isPeer(last.address);
  }

  boolean owes() {
    return managed.owes();
  }

  synchronized int carriedCodeOf(Message message) {
    ActiveMQDestination name = message.getDestination();
    lookAt(message);
    try {
      Address address =
          messageLocation(name.isComposite() ? name.getCompositeDestinations()[0] : name).address;
      return managed.importanceCode(address, this, false);
    } finally {
      lookAt(null);
    }
  }

  /**
   * Offers the message to its gate, and returns whether the producer may go straight on. A message
   * to several destinations counts for each.
   */
  synchronized boolean offer(Message message, MemoryGauge memory) {
    ActiveMQDestination name = message.getDestination();
    continuesTransaction = transaction != null && transaction.equals(message.getTransactionId());
    transaction = message.getTransactionId();
    lookAt(message);
    try {
      if (!name.isComposite()) {
        return offer(name, memory);
      }
      boolean free = true;
      for (ActiveMQDestination each : name.getCompositeDestinations()) {
        free &= offer(each, memory);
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

  @Override
  public boolean canHoldProducer() {
    return !ConnectionReader.cannotPause();
  }

  private boolean offer(ActiveMQDestination name, MemoryGauge memory) {
    MessageLocation where = messageLocation(name);
    return where.isControl(message()) || gateOf(message()).offer(where.address, this, memory);
  }

  private MessageLocation messageLocation(ActiveMQDestination name) {
    if (!last.isFor(name)) {
      last = others.of(name, MessageLocation::new);
    }
    return last;
  }
}
