package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Members;

/** The network bridges of this JVM, on either end of a duplex connector. */
final class Bridges {
  private static final List<WeakReference<DemandForwardingBridgeSupport>> STARTED =
      new CopyOnWriteArrayList<>();

  private Bridges() {}

  static void add(DemandForwardingBridgeSupport bridge) {
    STARTED.removeIf(known -> known.get() == null || known.get() == bridge);
    STARTED.add(0, new WeakReference<>(bridge));
  }

  /** The bridge that the connection belongs to, also if it started before Sluice was attached. */
  static @Nullable DemandForwardingBridgeSupport of(ConnectionContext context) {
    DemandForwardingBridgeSupport known = withClientId(context.getClientId());
    if (known != null || !context.isNetworkConnection()) {
      return known;
    }
    BrokerService broker = context.getBroker().getBrokerService();
    List<@Nullable Object> running = new ArrayList<>();
    broker.getNetworkConnectors().forEach(connector -> running.addAll(connector.activeBridges()));
    for (TransportConnector connector : broker.getTransportConnectors()) {
      connector
          .getConnections()
          .forEach(
              connection ->
                  running.add(
                      Members.readOrNull(
                          Members.field(TransportConnection.class, "duplexBridge"), connection)));
    }
    for (Object bridge : running) {
      if (bridge instanceof DemandForwardingBridgeSupport) {
        add((DemandForwardingBridgeSupport) bridge);
      }
    }
    return withClientId(context.getClientId());
  }

  /** The newest bridge whose local connection has this id. */
  private static @Nullable DemandForwardingBridgeSupport withClientId(@Nullable String clientId) {
    for (WeakReference<DemandForwardingBridgeSupport> known : STARTED) {
      DemandForwardingBridgeSupport bridge = known.get();
      if (bridge != null
          && clientId != null
          && clientId.equals(Internals.localClientIdOf(bridge))) {
        return bridge;
      }
    }
    return null;
  }
}
