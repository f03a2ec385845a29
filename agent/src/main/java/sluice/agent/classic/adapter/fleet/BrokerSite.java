package sluice.agent.classic.adapter.fleet;

import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.stream.Stream;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnectionState;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.TopicRegion;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.state.ConnectionState;
import org.apache.activemq.util.SubscriptionKey;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.CapHooks;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.fleet.Changes;
import sluice.agent.fleet.FleetThreads;
import sluice.agent.runtime.Log;
import sluice.controller.site.BridgeLine;
import sluice.controller.site.ClientLine;
import sluice.controller.site.Site;

/** A Classic broker in a fleet. */
public final class BrokerSite implements Site {
  final ExecutorService probes =
      FleetThreads.eachAtOnce("fleet-probe", BrokerService.class.getClassLoader());
  final Changes changes = new Changes();
  final Queues queues = new Queues(this::regions);
  private final BrokerService broker;
  private Map<ConnectionId, Visitor> visitors = new HashMap<>();
  private Map<List<?>, Crossing> crossings = new LinkedHashMap<>();

  /** Called by name. */
  public BrokerSite(Object broker) {
    this.broker = (BrokerService) broker;
  }

  @Override
  public boolean isRunning() {
    return broker.isStarted() && !broker.isStopping() && !broker.isStopped();
  }

  @Override
  public String id() {
    return regions().getBrokerId().toString();
  }

  @Override
  public List<ClientLine> clients() {
    queues.nudgeThoseLeft();
    Map<ConnectionId, Visitor> present = new LinkedHashMap<>();
    for (ConnectionState each :
        regions().getConnectionStates().values().toArray(new ConnectionState[0])) {
      ConnectionId id = each.getInfo().getConnectionId();
      TransportConnectionState state = (TransportConnectionState) each;
      Visitor known = visitors.get(id);
      Visitor visitor = known != null && known.isOn(state) ? known : Visitor.of(this, state);
      if (visitor != null) {
        present.put(id, visitor);
      }
    }
    visitors = present;
    return new ArrayList<>(present.values());
  }

  @Override
  public List<BridgeLine> bridges() {
    Map<List<?>, Crossing> present = new LinkedHashMap<>();
    for (NetworkConnector connector : broker.getNetworkConnectors()) {
      Collection<?> addresses =
          Crossing.onlyAddressOf(connector) != null
              ? Collections.singletonList(null)
              : Crossing.bridgesOf(connector).keySet();
      for (Object address : addresses) {
        List<?> key = Arrays.asList(connector, address);
        Crossing known = crossings.get(key);
        // One that the operator has stopped is left alone.
        if (known != null ? known.isInHand() : connector.isStarted()) {
          present.put(key, known != null ? known : new Crossing(this, connector, (URI) address));
        }
      }
    }
    crossings.values().stream()
        .filter(known -> !present.containsValue(known))
        .forEach(Crossing::forget);
    crossings = present;
    return new ArrayList<>(present.values());
  }

  @Override
  public @Nullable ClientLine refused(Object connection, Object subscription) {
    CapHooks.Refused refused = (CapHooks.Refused) connection;
    ConnectionState state = regions().getConnectionStates().get(refused.context.getConnectionId());
    Visitor visitor =
        state == null || refused.context.getBroker().getBrokerService() != broker
            ? null
            : Visitor.of(this, (TransportConnectionState) state);
    return visitor == null ? null : visitor.over((ConsumerInfo) subscription, refused.answer);
  }

  @Override
  public void close() {
    changes.close();
    Internals.asHost(
        () -> {
          for (Crossing crossing : crossings.values()) {
            try {
              crossing.startIfParked();
            } catch (Exception fault) {
              Log.fault("starting a bridge again", fault);
            }
          }
        });
    visitors.values().forEach(Visitor::forget);
    crossings.values().forEach(Crossing::forget);
  }

  /** The client id of each durable subscription, whether or not it is open. */
  Stream<String> durableSubscribers() {
    return ((TopicRegion) regions().getTopicRegion())
        .getDurableSubscriptions().keySet().stream().map(SubscriptionKey::getClientId);
  }

  boolean auditsNetworkProducers() {
    return broker.getTransportConnectors().stream()
        .anyMatch(TransportConnector::isAuditNetworkProducers);
  }

  RegionBroker regions() {
    return (RegionBroker) broker.getRegionBroker();
  }
}
