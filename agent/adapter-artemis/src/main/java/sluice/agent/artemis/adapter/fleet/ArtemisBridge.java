package sluice.agent.artemis.adapter.fleet;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.URI;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.api.core.client.ServerLocator;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.protocol.core.CoreRemotingConnection;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.cluster.impl.ClusterConnectionBridge;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.apache.activemq.artemis.utils.ReusableLatch;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.ClientIdentities;
import sluice.agent.artemis.adapter.PackagePrefixes;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.application.Endpoint;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.message.Client;

/**
 * An Artemis bridge as a fleet manages it. A cluster's bridge is only monitored, while a core
 * bridge can also be switched to another connector. Duplicate detection covers a bridge that was
 * already down.
 */
final class ArtemisBridge implements ManagedBridge, ManagedBridge.TransportControl {

  private final FleetAdapter broker;
  private final BridgeImpl bridge;
  private final ServerLocator locator;
  private final DelayRecorder delays;
  private volatile boolean changing;
  private Client client;
  private @Nullable Pinger pinger;

  ArtemisBridge(FleetAdapter broker, BridgeImpl bridge) {
    this.broker = broker;
    this.bridge = bridge;
    delays = broker.fleet.newDelayRecorder();
    locator =
        (ServerLocator)
            RequiredMembers.read(
                bridge, PackagePrefixes.SERVER + "cluster.impl.BridgeImpl#serverLocator");
    client = ClientIdentities.of(bridge);
  }

  @Override
  public DelayRecorder delayRecorder() {
    return delays;
  }

  @Override
  public void watch() {
    if (changing) {
      return;
    }
    RemotingConnection connection = bridge.getForwardingConnection();
    if (pinger == null || pinger.connection != connection) {
      forget();
      delays.failed();
      if (connection instanceof CoreRemotingConnection) {
        client = ClientIdentities.of(bridge);
        pinger = Pinger.on((CoreRemotingConnection) connection, locator.getConnectionTTL(), delays);
      }
    }
    if (pinger != null && pinger.connection.isDestroyed()) {
      delays.failed();
    } else if (pinger != null && delays.startProbe()) {
      pinger.ping();
    }
  }

  void forget() {
    if (pinger != null) {
      pinger.remove();
      pinger = null;
    }
  }

  /** Whether the bridge is running, or is stopped only because Sluice is changing it. */
  boolean isRunningOrChanging() {
    return changing || bridge.isStarted();
  }

  @Override
  public Client client() {
    return client;
  }

  @Override
  public String name() {
    return bridge.getName().toString();
  }

  @Override
  public String peerId() {
    return Objects.toString(OptionalMembers.read(bridge, "targetNodeID"), "");
  }

  @Override
  public @Nullable URI url() {
    TransportConfiguration[] connectors =
        bridge instanceof ClusterConnectionBridge
                || locator.getDiscoveryGroupConfiguration() != null
            ? null
            : locator.getStaticTransportConfigurations();
    return connectors == null || connectors.length != 1 ? null : Connectors.urlOf(connectors[0]);
  }

  /**
   * Returns 1 only for a cluster that balances on demand. A core bridge carries one queue, and a
   * cluster that does not redistribute leaves backlogs behind.
   */
  @Override
  public int reach() {
    return String.valueOf(
                OptionalMembers.read(bridge, "clusterConnection", "messageLoadBalancingType"))
            .equals("ON_DEMAND")
        ? 1
        : 0;
  }

  @Override
  public boolean isDuplex() {
    return false;
  }

  @Override
  public boolean isConnected() {
    return bridge.isConnected();
  }

  @Override
  public void setChanging(boolean changing) {
    this.changing = changing;
  }

  @Override
  public @Nullable String obstacle(Change change) {
    if (!ReleaseTraits.KNOWS_BRIDGE_SETTINGS) {
      return "a broker before 2.21 cannot tell the settings of a bridge";
    }
    return change == Change.SWITCH_TRANSPORT && controls() != null
        ? null
        : "only a core bridge with one static connector, duplicate detection and a queue that outlasts its consumers can be changed";
  }

  @Override
  public @Nullable TransportControl controls() {
    BridgeConfiguration settings =
        url() == null || !ReleaseTraits.KNOWS_BRIDGE_SETTINGS ? null : bridge.getConfiguration();
    return settings != null
            && settings.isUseDuplicateDetection()
            && settings.getConcurrency() <= 1
            && !settings.isHA()
            && !QueueTraits.needsConsumer(bridge.getQueue())
        ? this
        : null;
  }

  @Override
  public Spare openProbe(URI url) {
    return new ConnectorProbe(url, broker.fleet);
  }

  @Override
  public Endpoint endpoint() {
    TransportConfiguration present = locator.getStaticTransportConfigurations()[0];
    return () -> restartAt(present);
  }

  @Override
  public Endpoint endpointAt(URI url) throws IOException {
    TransportConfiguration next = Connectors.of(url);
    return () -> restartAt(next);
  }

  private void restartAt(TransportConfiguration connector) throws Exception {
    Field connectors =
        RequiredMembers.field(
            locator.getClass(),
            PackagePrefixes.ARTEMIS + "core.client.impl.ServerLocatorImpl#initialConnectors");
    // It would go back to the address at which it first met that broker.
    List<Field> remembered =
        Arrays.asList(
            RequiredMembers.field(BridgeImpl.class, "targetNodeID"),
            RequiredMembers.field(BridgeImpl.class, "targetNode"));
    Executor own =
        (Executor)
            RequiredMembers.read(
                bridge, PackagePrefixes.SERVER + "cluster.impl.BridgeImpl#executor");
    awaitConfirmed();
    bridge.stop();
    try {
      CountDownLatch stopped = new CountDownLatch(1);
      own.execute(stopped::countDown);
      stopped.await();
      connectors.set(locator, new TransportConfiguration[] {connector});
      for (Field field : remembered) {
        field.set(bridge, null);
      }
    } finally {
      if (broker.isRunning()
          && broker.server.getClusterManager().getBridges().containsValue(bridge)) {
        bridge.start();
      }
    }
  }

  /**
   * Stops forwarding, and waits until the far broker has confirmed all that was sent. The broker's
   * own stop does not wait in older versions, and in newer ones also waits for messages that it has
   * taken back.
   */
  private void awaitConfirmed() throws Exception {
    Map<?, ?> unconfirmed =
        (Map<?, ?>)
            RequiredMembers.read(bridge, PackagePrefixes.SERVER + "cluster.impl.BridgeImpl#refs");
    ReusableLatch awaited =
        (ReusableLatch)
            RequiredMembers.read(
                bridge, PackagePrefixes.SERVER + "cluster.impl.BridgeImpl#pendingAcks");
    bridge.getQueue().removeConsumer(bridge);
    try {
      broker.fleet.awaitNone(
          () -> {
            synchronized (unconfirmed) {
              return unconfirmed.size();
            }
          },
          "the far broker leaves messages unconfirmed");
    } catch (IOException | InterruptedException failure) {
      if (bridge.isConnected()) {
        bridge.resume();
      }
      throw failure;
    }
    awaited.setCount(0);
  }
}
