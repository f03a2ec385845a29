package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.TransportConnectionState;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConnectionControl;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.ExceptionResponse;
import org.apache.activemq.command.KeepAliveInfo;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;
import org.apache.activemq.command.SessionId;
import org.apache.activemq.state.ProducerState;
import org.apache.activemq.transport.InactivityMonitor;
import org.apache.activemq.transport.Transport;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.ClientIdentities;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.classic.adapter.dispatch.DispatchControl;
import sluice.agent.classic.adapter.ingress.SendHooks;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.fleet.BrokerUrls;
import sluice.spi.fleet.ClientTraits;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.fleet.TopicClient;
import sluice.spi.message.Client;

/**
 * Lets a fleet measure an OpenWire client's connection and move the client to another broker.
 *
 * <p>It is never probed: it would echo a keep-alive from its reading thread, without the lock that
 * keeps its writes apart.
 *
 * <p>It is moved by putting the new address first in its list and ending its stream. {@code
 * reconnectTo} would erase that list, and strand a client that cannot reach the new address.
 */
final class ClassicClient implements ManagedClient {
  /**
   * How long to wait for a dispatch that had passed its gate, or an answer that had left its queue.
   */
  private static final long SETTLE_MILLIS = 20;

  private static final long LIST_AHEAD_MILLIS = 100;
  private static final long LOOK_WITHIN_SECONDS = 1;

  /**
   * Where the stream cannot be ended in order, the time that the client gets to read its last
   * answers.
   */
  private static final long READ_WITHIN_SECONDS = 5;

  private final CommandInterceptor interceptor;
  private final FleetAdapter adapter;
  private final FleetServices fleet;

  private final TransportConnectionState state;
  private final TransportConnection connection;
  private final ConnectionSubscriptions consumers;
  private final Client client;
  private @Nullable ConsumerInfo refused;
  private @Nullable Exception refusal;

  private ClassicClient(
      FleetAdapter adapter, TransportConnectionState state, CommandInterceptor interceptor) {
    this.adapter = adapter;
    fleet = adapter.fleet;

    this.state = state;
    this.interceptor = interceptor;
    connection = state.getConnection();
    consumers = new ConnectionSubscriptions(adapter.regions(), state);
    client =
        ClientIdentities.of(
            state.getContext(), new SessionId(state.getInfo().getConnectionId(), -1));
  }

  /** Null for a bridge, an agent, another protocol, or a connection inside the JVM. */
  static @Nullable ClassicClient of(FleetAdapter adapter, TransportConnectionState state) {
    TransportConnection connection = state.getConnection();
    if (state.getContext() == null
        || connection.isStopping()
        || isBridge(connection)
        || String.valueOf(state.getInfo().getClientId()).startsWith(TopicClient.CLIENT_ID)) {
      return null;
    }
    InactivityMonitor monitor = transportOf(connection).narrow(InactivityMonitor.class);
    return monitor == null
        ? null
        : new ClassicClient(adapter, state, CommandInterceptor.on(monitor, adapter.fleet));
  }

  /**
   * Records the request that a cap has left unanswered, and returns this client. Null if it has
   * other consumers, which must stay.
   */
  @Nullable ClassicClient withRefusedRequest(ConsumerInfo request, Exception answer) {
    if (subscribed().findAny().isPresent()) {
      return null;
    }
    refused = request;
    refusal = answer;
    return this;
  }

  boolean isOn(TransportConnectionState other) {
    return state == other
        && connection == other.getConnection()
        && !connection.isStopping()
        && !isBridge(connection);
  }

  @Override
  public DelayRecorder delayRecorder() {
    return interceptor.delays;
  }

  @Override
  public void watch() {
    DelayRecorder delays = interceptor.delays;
    consumers.all().forEach(subscription -> DispatchControl.time(subscription, delays::sent));
    delays.silentFor(interceptor.missedKeepAlives());
    interceptor.forgetOldTransactions();
  }

  void forget() {
    consumers.all().forEach(subscription -> DispatchControl.time(subscription, null));
    interceptor.remove();
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public String transport() {
    URI connector = ClientIdentities.connectorOf(state.getContext());
    return connector == null ? "tcp" : BrokerUrls.transportOf(connector);
  }

  @Override
  public ClientTraits clientTraits() {
    ClientTraits traits = new ClientTraits();
    traits.consumes = subscribed().findAny().isPresent();
    traits.leavesBacklog = takenQueues().findAny().isPresent();
    traits.produces = interceptor.hasSentLately() || producers().findAny().isPresent();
    Stream.of(
            takenQueues(),
            producers().map(ProducerInfo::getDestination),
            Stream.of(interceptor.lastSentTo()))
        .flatMap(names -> names)
        .filter(name -> name != null && name.isQueue())
        .forEach(name -> traits.queues.add(name.getPhysicalName()));
    return traits;
  }

  @Override
  public @Nullable String obstacle(@Nullable String brokerId) {
    if (!connection.isFaultTolerantConnection()) {
      return "it does not use the failover transport";
    }
    if (transportOf(connection).narrow(Socket.class) == null) {
      return "its transport cannot be closed in order";
    }
    if (interceptor.sendsUnconfirmed()) {
      return "it sends persistent messages without waiting for an answer";
    }
    if (!state.getTempDestinations().isEmpty()
        || subscribed().anyMatch(info -> info.isBrowser() || info.getDestination().isTemporary())) {
      return "it has a browser or a temporary destination";
    }
    if (brokerId == null) {
      return null;
    }
    // One that sends only what it receives is quiet once its consumers are paused.
    if (subscribed().findAny().isPresent()
        && interceptor.transactedSenders().stream()
            .map(state::getSessionState)
            .anyMatch(session -> session == null || session.getConsumerIds().isEmpty())) {
      return "it begins transactions of its own, and one would be rolled back";
    }
    if (subscribed().anyMatch(ConsumerInfo::isDurable)
        || adapter.durableSubscribers().anyMatch(id -> id.equals(state.getInfo().getClientId()))) {
      return "its durable subscription stays with this broker";
    }
    if (adapter.auditsNetworkProducers()) {
      return "with auditNetworkProducers, a broker drops the messages that follow it";
    }
    return takenQueues()
        .map(queue -> adapter.constraints.strands(queue, state.getInfo().getConnectionId()))
        .filter(Objects::nonNull)
        .findFirst()
        .orElse(null);
  }

  @Override
  public boolean isClosed() {
    return connection.isStopping();
  }

  @Override
  public void drain(URI url) throws IOException, InterruptedException {
    fleet.awaitNone(this::inFlight, "it leaves messages unacknowledged, or a transaction open");
    // Well before the disconnect, or the client may pick an address before it has noted which one
    // failed.
    ConnectionControl list = new ConnectionControl();
    list.setConnectedBrokers(url.toString());
    connection.dispatchAsync(list);
    MILLISECONDS.sleep(LIST_AHEAD_MILLIS);
    interceptor.fence();
    consumers.pauseAll();
    MILLISECONDS.sleep(SETTLE_MILLIS);
    fleet.awaitNone(() -> inFlight() + unanswered(), CommandInterceptor.HOLDS_A_SEND);
    MILLISECONDS.sleep(SETTLE_MILLIS);
    fleet.awaitNone(connection::getDispatchQueueSize, "it does not read what it is sent");
    MILLISECONDS.sleep(SETTLE_MILLIS);
  }

  @Override
  public void commit() throws IOException, InterruptedException {
    interceptor.commit();
  }

  /**
   * Removes the client's consumers, waits for other brokers to learn of that, and disconnects it.
   * The consumers keep their ids. A bridge that still knew one from here would take the new demand
   * for a duplicate, and then be left with none.
   */
  @Override
  public void redirect(long spreadMillis) throws Exception {
    try {
      takenQueues().forEach(adapter.constraints::noteDeparture);
      List<ConsumerInfo> leaving =
          consumers
              .infos()
              .filter(info -> !AdvisorySupport.isAdvisoryTopic(info.getDestination()))
              .collect(Collectors.toList());
      for (ConsumerInfo info : leaving) {
        connection.processRemoveConsumer(info.getConsumerId(), RemoveInfo.LAST_DELIVERED_UNKNOWN);
      }
      MILLISECONDS.sleep(leaving.isEmpty() ? 0 : spreadMillis);
      transportOf(connection)
          .oneway(new KeepAliveInfo()); // It waits for a write that is under way.
      try {
        transportOf(connection).narrow(Socket.class).shutdownOutput();
        fleet.await(GONE_WITHIN_SECONDS, connection::isStopping);
      } catch (UnsupportedOperationException oldTls) {
        SECONDS.sleep(READ_WITHIN_SECONDS);
      }
    } finally {
      connection.stopAsync();
    }
  }

  @Override
  public void resume() throws InterruptedException {
    consumers.resume();
    interceptor.reopen();
    if (refused != null) {
      ExceptionResponse answer = new ExceptionResponse(refusal);
      answer.setCorrelationId(refused.getCommandId());
      connection.dispatchAsync(answer);
    }
  }

  private int inFlight() {
    return consumers.pauseAndCount() + state.getTransactionStates().size();
  }

  /** Counts the producers whose last message is taken, or will be, but not yet answered. */
  private int unanswered() {
    int count = clientTraits().produces && mayHaveSendPutOff() ? 1 : 0;
    for (ProducerInfo producer : producers().collect(Collectors.toList())) {
      ProducerBrokerExchange exchange = connection.getProducerBrokerExchangeIfExists(producer);
      count += exchange != null && SendHooks.owes(exchange) ? 1 : 0;
    }
    return count;
  }

  /**
   * Whether flow control may have put off one of its sends. It looks on another thread, since a
   * full store can keep a destination's lock until consumers go on.
   */
  private boolean mayHaveSendPutOff() {
    try {
      return fleet
          .probes()
          .submit(() -> adapter.constraints.holdSendOf(state.getInfo().getConnectionId()))
          .get(LOOK_WITHIN_SECONDS, SECONDS);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      return true;
    } catch (ExecutionException | TimeoutException unknown) {
      return true;
    }
  }

  private Stream<ProducerInfo> producers() {
    return consumers
        .sessions()
        .flatMap(session -> session.getProducerStates().stream())
        .map(ProducerState::getInfo);
  }

  private Stream<ConsumerInfo> subscribed() {
    return Stream.concat(consumers.infos(), refused == null ? Stream.empty() : Stream.of(refused))
        .filter(info -> !AdvisorySupport.isAdvisoryTopic(info.getDestination()));
  }

  private Stream<ActiveMQDestination> takenQueues() {
    return subscribed().map(ConsumerInfo::getDestination).filter(ActiveMQDestination::isQueue);
  }

  private static boolean isBridge(TransportConnection connection) {
    return connection.isNetworkConnection()
        || OptionalMembers.read(connection, "duplexBridge") != null;
  }

  private static Transport transportOf(TransportConnection connection) {
    return (Transport)
        RequiredMembers.read(connection, PackagePrefixes.BROKER + "TransportConnection#transport");
  }
}
