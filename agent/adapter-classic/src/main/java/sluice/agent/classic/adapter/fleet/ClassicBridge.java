package sluice.agent.classic.adapter.fleet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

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
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.application.Endpoint;
import sluice.spi.fleet.BrokerUrls;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBridge;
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
  private final FleetServices fleet;
  private final NetworkConnector connector;
  private final String name;
  private final DelayRecorder delays;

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
    fleet = adapter.fleet;
    delays = fleet.newDelayRecorder();
    this.connector = connector;
    this.oneOfSeveral = oneOfSeveral;
    name =
        connector.getName()
            + (oneOfSeveral == null ? "" : " to " + BrokerUrls.describe(oneOfSeveral));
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
    return (Map<?, ?>)
        RequiredMembers.read(connector, PackagePrefixes.NETWORK + "NetworkConnector#bridges");
  }

  @Override
  public DelayRecorder delayRecorder() {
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
                                requireNonNull(url()), tls(), fleet.probes(), delays)))
            .watch();
      }
    } else if (delays.startProbe()) {
      describe(bridge);
      fleet.probes().execute(() -> probe(bridge));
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
            .orElse(UNLIMITED);
  }

  @Override
  public boolean isDuplex() {
    return connector.isDuplex();
  }

  @Override
  public boolean isConnected() {
    return running() != null;
  }

  @Override
  public void setChanging(boolean changing) {
    this.changing = changing;
  }

  @Override
  public @Nullable String obstacle(Change change) {
    if (controls() == null) {
      return "only a connector with one static address can be changed";
    }
    if (change == Change.SUSPEND && connector.isDuplex()) {
      return "it is duplex, and the far broker would lose its way back";
    }
    // From the broker's own list, since a bridge that is down keeps them too.
    String clientIds = connector.getName() + connector.getClientIdToken();
    boolean holdsForPeer =
        !connector.getStaticallyIncludedDestinations().isEmpty()
            || adapter.durableSubscribers().anyMatch(id -> id.startsWith(clientIds));
    return change == Change.SUSPEND && holdsForPeer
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
    return new ConnectorProbe(url, tls(), fleet.probes(), fleet.newDelayRecorder());
  }

  @Override
  public Endpoint endpoint() {
    URI present = ((DiscoveryNetworkConnector) connector).getUri();
    return () -> restartAt(present);
  }

  @Override
  public Endpoint endpointAt(URI url) throws URISyntaxException {
    String whole = ((DiscoveryNetworkConnector) connector).getUri().toString();
    URI next =
        new URI(
            "static:("
                + url
                + ")"
                + (whole.contains(")") ? whole.substring(whole.lastIndexOf(')') + 1) : ""));
    return () -> restartAt(next);
  }

  private void restartAt(URI discovery) throws Exception {
    stopWhenQuiet();
    try {
      forget();
      ((DiscoveryNetworkConnector) connector).setUri(discovery);
    } finally {
      connector.start();
    }
  }

  @Override
  public void suspend() throws Exception {
    stopWhenQuiet();
    whileParked = new ConnectorProbe(requireNonNull(url()), tls(), fleet.probes(), delays);
  }

  @Override
  public boolean isSuspended() {
    return whileParked != null;
  }

  @Override
  public void restart() throws Exception {
    stopWhenQuiet();
    unpark();
    connector.start();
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
        inboundPause.awaitConfirmed(fleet);
      }
      awaitConfirmed(demand);
    } catch (IOException | InterruptedException | RuntimeException failure) {
      if (demand != null) {
        demand.resume();
      }
      if (inboundPause != null) {
        fleet.probes().execute(inboundPause::release); // It blocks while this broker is full.
      }
      throw failure;
    }
    try {
      if (inboundPause != null) {
        inboundPause.end(fleet);
      }
      connector.stop();
    } catch (Exception failure) {
      connector.start();
      throw failure;
    }
  }

  private void awaitConfirmed(@Nullable ConnectionSubscriptions demand)
      throws IOException, InterruptedException {
    if (demand != null) {
      fleet.awaitNone(demand::pauseAndCount, "the far broker leaves messages unconfirmed");
    }
  }

  private void probe(DemandForwardingBridgeSupport bridge) {
    try {
      ConnectorProbe.ask(
          (Transport)
              RequiredMembers.read(
                  bridge, PackagePrefixes.NETWORK + "DemandForwardingBridgeSupport#remoteBroker"));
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
