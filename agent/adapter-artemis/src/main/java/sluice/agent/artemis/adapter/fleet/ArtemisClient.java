package sluice.agent.artemis.adapter.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.agent.artemis.adapter.QueueTraits.isSubscription;

import io.netty.channel.Channel;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.net.URI;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.ActiveMQDisconnectedException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.postoffice.Binding;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.ServerSession;
import org.apache.activemq.artemis.spi.core.protocol.ConnectionEntry;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.reflect.OptionalMembers;
import sluice.spi.fleet.ClientTraits;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.host.Printable;
import sluice.spi.message.Client;

/**
 * A client's connection to Artemis, which a fleet monitors and can move to another broker. It is
 * moved by a redirect, as the broker's connection routers do it. A CORE client fails the call that
 * it is in at that moment, so one that sends is never moved.
 */
final class ArtemisClient implements ManagedClient {

  /** Time for the client to get the answer to its last call, or the refusal of a subscriber. */
  private static final long SETTLE_MILLIS = 100;

  private static final long STORED_WITHIN_MILLIS = 5000;

  /** Begins the name of the queue of a shared subscription that is not durable. */
  private static final String SHARED = "nonDurable.";

  private static final String SUBSCRIPTION_STAYS =
      "its durable or shared subscription stays with this broker";

  private final FleetAdapter broker;
  private final ActiveMQServer server;
  private final RemotingConnection connection;
  private final Client client;
  private final @Nullable Queue refused;
  private final DelayRecorder delays;
  private final Set<ServerConsumer> paused = new HashSet<>();
  private volatile List<ServerSession> sessions;
  private @Nullable TransportConfiguration target;

  /**
   * Describes the connection that has these sessions.
   *
   * @param refused the queue that a subscriber cap has just kept it from, if any
   */
  ArtemisClient(FleetAdapter broker, List<ServerSession> sessions, @Nullable Queue refused) {
    this.broker = broker;
    this.server = broker.server;
    this.sessions = sessions;
    this.refused = refused;
    delays = broker.fleet.newDelayRecorder();
    connection = sessions.get(0).getRemotingConnection();
    client =
        sessions.stream()
            .map(ClientIdentities::of)
            .max(Comparator.comparing(each -> each.clientId != null))
            .orElseThrow(AssertionError::new);
  }

  /**
   * Updates the sessions. Returns false if the client's identity is out of date, since a client
   * sets its id after it has connected.
   */
  boolean updateSessions(List<ServerSession> present) {
    sessions = present;
    return client.clientId != null
        || present.stream().allMatch(session -> session.getMetaData("jms-client-id") == null);
  }

  @Override
  public DelayRecorder delayRecorder() {
    return delays;
  }

  /**
   * Reports how many pings the client has missed. It pings twice in its connection's time to live.
   */
  @Override
  public void watch() {
    ConnectionEntry entry = broker.entryOf(connection.getID());
    if (entry != null && entry.ttl > 1) {
      delays.silentFor(
          (int)
              Math.max(
                  0, (System.currentTimeMillis() - entry.lastCheck) * 9 / 10 / (entry.ttl / 2)));
    }
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public String transport() {
    Channel channel = BrokerInternals.channelOf(connection);
    if (channel == null) {
      return "vm";
    }
    ChannelPipeline pipeline = channel.pipeline();
    boolean secure = pipeline.get(SslHandler.class) != null;
    String handlers = String.join(" ", pipeline.names()).toLowerCase(Locale.ROOT);
    return handlers.matches(".*(websocket|wsdecoder).*")
        ? (secure ? "wss" : "ws")
        : handlers.contains("http") ? (secure ? "https" : "http") : secure ? "ssl" : "tcp";
  }

  @Override
  public ClientTraits clientTraits() {
    ClientTraits traits = new ClientTraits();
    traits.consumes = queues().findAny().isPresent();
    traits.produces = sends();
    // Over HTTP the broker can write only in answer to a post, so a consumer can stall until its
    // next ping.
    Collections.addAll(traits.forbiddenTransports, "http", "https", "ws", "wss");
    queues()
        .filter(queue -> !isSubscription(queue))
        .forEach(queue -> traits.queues.add(queue.getAddress().toString()));
    sessions.forEach(
        session ->
            session
                .getServerProducers()
                .forEach(producer -> traits.queues.add(String.valueOf(producer.getAddress()))));
    return traits;
  }

  @Override
  public @Nullable String obstacle(@Nullable String brokerId) {
    if (!ReleaseTraits.KNOWS_IDLE_PRODUCERS) {
      return "a broker before 2.28 cannot tell whether it is about to send";
    }
    if (!Redirects.areFollowedBy(connection)) {
      return "only a CORE client from 2.18 on follows a redirect";
    }
    if (sends()) {
      return "it sends, and a redirect would fail the send that is under way";
    }
    if (consumers()
        .anyMatch(
            consumer -> !Boolean.FALSE.equals(OptionalMembers.read(consumer, "preAcknowledge")))) {
      return "its messages are acknowledged before it has them, and a redirect would empty its buffer";
    }
    if (sessions.stream()
        .anyMatch(session -> !Boolean.FALSE.equals(OptionalMembers.read(session, "xa")))) {
      return "it uses XA, and a transaction stays with this broker";
    }
    if (queues().anyMatch(QueueTraits::needsConsumer)) {
      return "its queue is emptied when the last consumer leaves";
    }
    if (consumers().anyMatch(ServerConsumer::isBrowseOnly)
        || queues().anyMatch(queue -> AddressResolver.isTemporary(queue, server))) {
      return "it has a browser or a temporary destination";
    }
    if (queues()
        .anyMatch(queue -> queue.isTemporary() && queue.getName().toString().startsWith(SHARED))) {
      return "it has a shared subscription";
    }
    if (brokerId == null) {
      return null;
    }
    return hasDurableSubscription()
        ? SUBSCRIPTION_STAYS
        : queues()
            .map(queue -> whyMessagesStay(queue, brokerId))
            .filter(Objects::nonNull)
            .findFirst()
            .orElse(null);
  }

  @Override
  public boolean isClosed() {
    return connection.isDestroyed();
  }

  @Override
  public void drain(URI url) throws Exception {
    target = Connectors.of(url);
    for (int look = 0; look < 2; look++) {
      broker.fleet.awaitNone(
          this::pauseAndCount, "it leaves messages unacknowledged, or a transaction open");
      awaitCommitsStored();
      MILLISECONDS.sleep(SETTLE_MILLIS / 2);
    }
  }

  @Override
  public void redirect(long spreadMillis) throws InterruptedException {
    paused.clear();
    // One that can reattach goes on with its old subscriptions.
    if (!connection.isSupportReconnect()) {
      endSubscriptions();
    }
    Redirects.send(connection, target);
    if (!broker.fleet.await(GONE_WITHIN_SECONDS, connection::isDestroyed)) {
      connection.fail(new ActiveMQDisconnectedException("redirected by Sluice"));
    }
  }

  @Override
  public void resume() {
    paused.forEach(consumer -> consumer.setTransferring(false));
    paused.clear();
  }

  boolean hasConsumers() {
    return consumers().findAny().isPresent();
  }

  /** A client that is redirected before the answer takes a commit for a rollback. */
  private void awaitCommitsStored() throws Exception {
    for (ServerSession session : sessions) {
      if (!session.getSessionContext().waitCompletion(STORED_WITHIN_MILLIS)) {
        throw new IOException("the broker is still storing its commit");
      }
    }
  }

  /**
   * Whether the client has a durable subscription, open or not. Its queue's name begins with the
   * client id.
   */
  private boolean hasDurableSubscription() {
    return client.clientId != null
        && server
            .getPostOffice()
            .getAllBindings()
            .map(Binding::getBindable)
            .filter(Queue.class::isInstance)
            .map(Queue.class::cast)
            .anyMatch(
                queue ->
                    queue.isDurable()
                        && isSubscription(queue)
                        && QueueTraits.isNamedAfter(queue, client));
  }

  /**
   * Pauses delivery and counts the messages in flight. A non-durable subscription is not paused,
   * since the messages that wait in it end with it.
   */
  private int pauseAndCount() {
    sessions = broker.sessionsOf(connection.getID());
    int inFlight = 0;
    for (ServerConsumer consumer : consumers().collect(Collectors.toList())) {
      if (!consumer.getQueue().isTemporary()) {
        if (paused.add(consumer)) {
          consumer.setTransferring(true);
        }
        inFlight += consumer.getDeliveringMessages().size();
      }
    }
    return inFlight;
  }

  /**
   * Ends the non-durable subscriptions. The client makes the queue of each again, under the same
   * name. If that is on this broker, the end of the old connection would delete it.
   */
  private void endSubscriptions() {
    for (ServerSession session : sessions) {
      for (ServerConsumer consumer : session.getServerConsumers()) {
        try {
          if (consumer.getQueue().isTemporary()) {
            consumer.close(false);
            session.deleteQueue(consumer.getQueue().getName());
          }
        } catch (Exception notAllowedOrGone) {
          // The end of the connection deletes it.
        }
      }
    }
  }

  /**
   * Why the queue's messages would not follow the client to the other broker; null if they would.
   */
  private @Nullable String whyMessagesStay(Queue queue, String brokerId) {
    String name = "queue " + Printable.quoted(queue.getName().toString());
    if (isSubscription(queue)) {
      return queue.isTemporary() ? null : SUBSCRIPTION_STAYS;
    }
    if (queue.getGroupCount() > 0) {
      return name + " has message groups, which the broker does not redistribute";
    }
    if (queue.getConsumers().stream()
        .anyMatch(other -> other.getFilter() != null && consumers().noneMatch(other::equals))) {
      return name + " has other consumers that select, so messages could be stranded";
    }
    if (server
            .getAddressSettingsRepository()
            .getMatch(queue.getAddress().toString())
            .getRedistributionDelay()
        < 0) {
      return name + " has no redistribution-delay, so messages could be stranded";
    }
    SimpleString there = queue.getName().concat(brokerId);
    return queue.isAutoCreated() || server.getPostOffice().getBinding(there) != null
        ? null
        : name + " does not exist on the other broker";
  }

  private boolean sends() {
    return broker.deliveryTimer.hasSent(connection.getID())
        || sessions.stream().anyMatch(session -> session.getProducerCount() > 0);
  }

  private Stream<ServerConsumer> consumers() {
    return sessions.stream().flatMap(session -> session.getServerConsumers().stream());
  }

  private Stream<Queue> queues() {
    return Stream.concat(
        consumers().map(ServerConsumer::getQueue),
        refused == null ? Stream.empty() : Stream.of(refused));
  }
}
