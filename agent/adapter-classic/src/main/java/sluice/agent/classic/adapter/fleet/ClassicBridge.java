package sluice.agent.classic.adapter.fleet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.controller.broker.InFlightDrain.UP_WITHIN_SECONDS;

import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.apache.activemq.broker.SslContext;
import org.apache.activemq.broker.TransportConnectionState;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.apache.activemq.network.DiscoveryNetworkConnector;
import org.apache.activemq.network.NetworkBridge;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.transport.Transport;
import org.apache.activemq.util.URISupport;
import org.jspecify.annotations.Nullable;
import sluice.agent.fleet.ChangesInProgress;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.controller.broker.InFlightDrain;
import sluice.controller.broker.ManagedBridge;
import sluice.controller.link.DelaySampler;
import sluice.controller.plan.Topology;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetBroker;
import sluice.spi.message.Client;
import sluice.spi.message.IpAddresses;

/**
 * Lets a fleet measure, stop and redirect one bridge of a network connector. The bridge is changed
 * by stopping and starting that connector.
 */
final class ClassicBridge
    implements ManagedBridge, ManagedBridge.TransportControl, ManagedBridge.Suspension {
  /**
   * How long to wait for a message that had passed its gate, or an answer that is being written.
   */
  static final long SETTLE_MILLIS = 20;

  private static final String ALL_DEMAND = "ActiveMQ.Advisory.Consumer.>";

  private final FleetAdapter adapter;
  private final NetworkConnector connector;
  private final String name;
  private final DelaySampler delays = new DelaySampler(System::nanoTime);

  /** For a connector with several bridges, the address of this one. */
  private final @Nullable URI oneOfSeveral;

  private volatile Client client;
  private volatile String peerId = "";
  private volatile @Nullable ConnectorProbe whileParked;
  private volatile boolean changing;

  /**
   * The separate connection that probes a duplex bridge, whose far end answers no probe on the
   * bridge itself.
   */
  private final AtomicReference<@Nullable ConnectorProbe> duplexProbe = new AtomicReference<>();

  private @Nullable Object described;

  ClassicBridge(FleetAdapter adapter, NetworkConnector connector, @Nullable URI oneOfSeveral) {
    this.adapter = adapter;
    this.connector = connector;
    this.oneOfSeveral = oneOfSeveral;
    name =
        connector.getName()
            + (oneOfSeveral == null ? "" : " to " + FleetBroker.describe(oneOfSeveral));
    client = new Client.Builder(name).bridge(connector.getName()).build();
  }

  /** The address of a connector that is {@code static:} with one plain URL; else null. */
  static @Nullable URI onlyAddressOf(NetworkConnector connector) {
    URI whole =
        connector instanceof DiscoveryNetworkConnector
            ? ((DiscoveryNetworkConnector) connector).getUri()
            : null;
    try {
      URI[] parts =
          whole != null && "static".equals(whole.getScheme())
              ? URISupport.parseComposite(whole).getComponents()
              : new URI[0];
      return parts.length == 1 && parts[0].getHost() != null ? parts[0] : null;
    } catch (URISyntaxException unusual) {
      return null;
    }
  }

  /** The connector's running bridges, by address. */
  static Map<?, ?> bridgesOf(NetworkConnector connector) {
    return (Map<?, ?>) RequiredMembers.read(connector, "bridges");
  }

  @Override
  public DelaySampler delaySampler() {
    return delays;
  }

  @Override
  public void watch() {
    ConnectorProbe direct = whileParked;
    DemandForwardingBridgeSupport bridge = running();
    if (direct != null) {
      direct.watch();
    } else if (bridge == null) {
      if (!changing) {
        delays.failed();
      }
    } else if (connector.isDuplex()) {
      describe(bridge);
      if (!changing) {
        requireNonNull(
                duplexProbe.updateAndGet(
                    known ->
                        known != null
                            ? known
                            : new ConnectorProbe(
                                requireNonNull(url()), tls(), adapter.probes, delays)))
            .watch();
      }
    } else if (delays.startProbe()) {
      describe(bridge);
      adapter.probes.execute(() -> probe(bridge));
    }
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String peerId() {
    return peerId;
  }

  @Override
  public @Nullable URI url() {
    return oneOfSeveral != null ? oneOfSeveral : onlyAddressOf(connector);
  }

  @Override
  public int reach() {
    boolean filters =
        connector.isStaticBridge()
            || !connector.getBrokerService().isAdvisorySupport()
            || !connector.getDestinationFilter().startsWith(ALL_DEMAND)
            || !connector.getDynamicallyIncludedDestinations().isEmpty()
            || !connector.getExcludedDestinations().isEmpty()
            // Such a bridge would drop a moved client's messages, which come in another order.
            || (connector.isDuplex() && connector.isCheckDuplicateMessagesOnDuplex());
    return filters
        ? 0
        : IntStream.of(connector.getMessageTTL(), connector.getConsumerTTL())
            .filter(hops -> hops >= 0)
            .min()
            .orElse(Topology.LONGEST);
  }

  @Override
  public boolean isDuplex() {
    return connector.isDuplex();
  }

  @Override
  public @Nullable String obstacle(FleetAction action) {
    if (controls() == null) {
      return "only a connector with one static address can be changed";
    }
    if (action == FleetAction.REROUTE && connector.isDuplex()) {
      return "it is duplex, and the far broker would lose its way back";
    }
    // From the broker's own list, since a bridge that is down keeps them too.
    String clientIds = connector.getName() + connector.getClientIdToken();
    boolean holdsForPeer =
        !connector.getStaticallyIncludedDestinations().isEmpty()
            || adapter.durableSubscribers().anyMatch(id -> id.startsWith(clientIds));
    return action == FleetAction.REROUTE && holdsForPeer
        ? "it forwards for a durable subscription or a static destination, which no detour takes over"
        : null;
  }

  @Override
  public @Nullable TransportControl controls() {
    return oneOfSeveral == null ? this : null;
  }

  @Override
  public @Nullable Suspension suspension() {
    return oneOfSeveral == null ? this : null;
  }

  @Override
  public Spare openProbe(URI url) {
    return new ConnectorProbe(url, tls(), adapter.probes, new DelaySampler(System::nanoTime));
  }

  @Override
  public void switchTo(URI url) throws Exception {
    URI before = ((DiscoveryNetworkConnector) connector).getUri();
    String whole = before.toString();
    URI next =
        new URI(
            "static:("
                + url
                + ")"
                + (whole.contains(")") ? whole.substring(whole.lastIndexOf(')') + 1) : ""));
    change(() -> ChangesInProgress.switchOrRestore(this::restartAt, next, before));
  }

  /** Restarts the connector with that address, and returns whether its bridge came up. */
  private boolean restartAt(URI discovery) throws Exception {
    stopWhenQuiet();
    try {
      forget();
      ((DiscoveryNetworkConnector) connector).setUri(discovery);
    } finally {
      connector.start();
    }
    return comesUp();
  }

  private boolean comesUp() throws InterruptedException {
    return InFlightDrain.await(UP_WITHIN_SECONDS, () -> running() != null);
  }

  @Override
  public void suspend() throws Exception {
    change(
        () -> {
          stopWhenQuiet();
          whileParked = new ConnectorProbe(requireNonNull(url()), tls(), adapter.probes, delays);
        });
  }

  @Override
  public boolean isSuspended() {
    return whileParked != null;
  }

  @Override
  public void restart() throws Exception {
    change(
        () -> {
          stopWhenQuiet();
          unpark();
          connector.start();
          comesUp();
        });
  }

  /** Whether the connector runs, or it is Sluice that has stopped it. */
  boolean isManaged() {
    return changing || isSuspended() || connector.isStarted();
  }

  void forget() {
    ConnectorProbe open = duplexProbe.getAndSet(null);
    if (open != null) {
      open.close();
    }
  }

  /** Starts the connector again if Sluice has stopped it. For when Sluice leaves the fleet. */
  void startIfParked() throws Exception {
    if (unpark() && adapter.isRunning()) {
      connector.start();
    }
  }

  private interface Change {
    void make() throws Exception;
  }

  private void change(Change change) throws Exception {
    adapter.changes.begin();
    try {
      changing = true;
      change.make();
    } finally {
      changing = false;
      adapter.changes.end();
    }
  }

  private boolean unpark() {
    ConnectorProbe direct = whileParked;
    whileParked = null;
    if (direct != null) {
      direct.close();
    }
    return direct != null;
  }

  /**
   * Stops the connector once nothing is in flight. A message that the other end has taken but not
   * confirmed would be forwarded again.
   */
  private void stopWhenQuiet() throws Exception {
    DemandForwardingBridgeSupport bridge = running();
    ConnectionSubscriptions demand = demandOf(bridge);
    DuplexInboundPause inboundPause = null;
    try {
      awaitConfirmed(demand);
      MILLISECONDS.sleep(SETTLE_MILLIS);
      if (bridge != null && connector.isDuplex()) {
        inboundPause = DuplexInboundPause.holdBack(bridge);
        inboundPause.awaitConfirmed();
      }
      awaitConfirmed(demand);
    } catch (IOException | InterruptedException | RuntimeException failure) {
      if (demand != null) {
        demand.resume();
      }
      if (inboundPause != null) {
        adapter.probes.execute(inboundPause::release); // It blocks while this broker is full.
      }
      throw failure;
    }
    try {
      if (inboundPause != null) {
        inboundPause.end();
      }
      connector.stop();
    } catch (Exception failure) {
      connector.start();
      throw failure;
    }
  }

  private static void awaitConfirmed(@Nullable ConnectionSubscriptions demand)
      throws IOException, InterruptedException {
    if (demand != null) {
      InFlightDrain.awaitNone(demand::pauseAndCount, "the far broker leaves messages unconfirmed");
    }
  }

  private void probe(DemandForwardingBridgeSupport bridge) {
    try {
      ConnectorProbe.ask((Transport) RequiredMembers.read(bridge, "remoteBroker"));
      delays.answered();
    } catch (IOException | RuntimeException down) {
      delays.failed();
    }
  }

  private void describe(DemandForwardingBridgeSupport bridge) {
    TransportConnectionState state = stateOf(bridge);
    if (described != bridge && state != null && state.getContext() != null) {
      described = bridge;
      peerId = bridge.getRemoteBrokerId();
      client =
          new Client.Builder(String.valueOf(state.getInfo().getClientId()))
              .bridge(connector.getName())
              .remote(IpAddresses.hostOf(bridge.getRemoteAddress()))
              .build();
    }
  }

  private @Nullable DemandForwardingBridgeSupport running() {
    for (Map.Entry<?, ?> each : bridgesOf(connector).entrySet()) {
      NetworkBridge bridge = (NetworkBridge) each.getValue();
      if ((oneOfSeveral == null || oneOfSeveral.equals(each.getKey()))
          && bridge instanceof DemandForwardingBridgeSupport
          && bridge.getRemoteBrokerId() != null) {
        return (DemandForwardingBridgeSupport) bridge;
      }
    }
    return null;
  }

  private @Nullable ConnectionSubscriptions demandOf(
      @Nullable DemandForwardingBridgeSupport bridge) {
    TransportConnectionState state = bridge == null ? null : stateOf(bridge);
    return state == null ? null : new ConnectionSubscriptions(adapter.regions(), state);
  }

  private @Nullable TransportConnectionState stateOf(DemandForwardingBridgeSupport bridge) {
    ConnectionInfo local =
        (ConnectionInfo)
            RequiredMembers.readOrNull(
                RequiredMembers.field(DemandForwardingBridgeSupport.class, "localConnectionInfo"),
                bridge);
    return local == null
        ? null
        : (TransportConnectionState)
            adapter.regions().getConnectionStates().get(local.getConnectionId());
  }

  private @Nullable SslContext tls() {
    Object own = OptionalMembers.read(connector, "getSslContext()");
    return own != null ? (SslContext) own : connector.getBrokerService().getSslContext();
  }
}
