package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.TransportConnector;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.message.IpAddresses;

/**
 * Tracks this JVM's network bridges, on either end of a duplex connector, and recognizes their
 * consumers and messages.
 */
public final class Bridges {
  private static final List<WeakReference<DemandForwardingBridgeSupport>> STARTED =
      new CopyOnWriteArrayList<>();

  private static final SideTable<ConnectionContext, Kind> KINDS = new SideTable<>();
  private static final Field INBOUND_PRODUCER =
      RequiredMembers.field(DemandForwardingBridgeSupport.class, "duplexInboundLocalProducerInfo");
  private static volatile boolean anyChecksDuplicates;

  private enum Kind {
    NONE,
    PLAIN,
    CHECKS_DUPLICATES
  }

  private Bridges() {}

  /**
   * Whether the consumer forwards to another broker. Any client can set the flags that say so, but
   * only a bridge of this JVM has its connection.
   */
  public static boolean owns(Subscription consumer) {
    return owns(consumer.getContext(), consumer.getConsumerInfo());
  }

  static boolean owns(ConnectionContext context, ConsumerInfo consumer) {
    return consumer.isNetworkSubscription() && kindOf(context) != Kind.NONE;
  }

  /**
   * Whether the far broker may drop a message that is not persistent for arriving after a later,
   * persistent one of its producer. It does so with {@code checkDuplicateMessagesOnDuplex}.
   */
  public static boolean checksDuplicates(Subscription consumer) {
    return kindOf(consumer.getContext()) == Kind.CHECKS_DUPLICATES;
  }

  public static boolean anyChecksDuplicates() {
    return anyChecksDuplicates;
  }

  /**
   * Whether the message was forwarded by a broker to which this one has itself opened a bridge, and
   * came from that broker's host or over that bridge. Any other sender's claim to be a broker
   * cannot be checked.
   */
  static boolean isFromKnownBroker(ConnectionContext context, Message message) {
    if (!isForwarded(context, message) || context.getConnection() == null) {
      return false;
    }
    BrokerId[] path = message.getBrokerPath();
    String remote = context.getConnection().getRemoteAddress();
    return context.getBroker().getBrokerService().getNetworkConnectors().stream()
        .flatMap(connector -> connector.activeBridges().stream())
        .anyMatch(
            bridge ->
                path[path.length - 1].getValue().equals(bridge.getRemoteBrokerId())
                    && (String.valueOf(remote).startsWith("vm:")
                        || Objects.equals(
                            IpAddresses.hostOf(remote),
                            IpAddresses.hostOf(bridge.getRemoteAddress()))));
  }

  /** The duplex bridge of this JVM that has brought the message in, if one has. */
  static @Nullable DemandForwardingBridgeSupport duplexThatBrought(
      ConnectionContext context, Message message) {
    if (message.getBrokerPath() == null || !isInsideJvm(context)) {
      return null;
    }
    DemandForwardingBridgeSupport known = withInboundProducer(message.getProducerId());
    if (known == null) {
      addRunning(context.getBroker().getBrokerService());
    }
    return known != null ? known : withInboundProducer(message.getProducerId());
  }

  /** The id of the broker that a bridge's consumer forwards to; null for any other consumer. */
  public static @Nullable String farBrokerOf(Subscription consumer) {
    DemandForwardingBridgeSupport bridge = owns(consumer) ? of(consumer.getContext()) : null;
    return bridge == null ? null : bridge.getRemoteBrokerId();
  }

  /** Whether the message says that another broker has forwarded it. */
  static boolean isForwarded(ConnectionContext context, Message message) {
    return context.isNetworkConnection()
        && message.getBrokerPath() != null
        && message.getBrokerPath().length > 0;
  }

  /** Whether any bridge has been seen. */
  public static boolean exist() {
    return !STARTED.isEmpty();
  }

  private static Kind kindOf(ConnectionContext context) {
    Kind known = KINDS.get(context);
    if (known != null) {
      return known;
    }
    DemandForwardingBridgeSupport bridge = of(context);
    Kind kind =
        bridge == null
            ? Kind.NONE
            : BrokerInternals.configurationOf(bridge).isCheckDuplicateMessagesOnDuplex()
                ? Kind.CHECKS_DUPLICATES
                : Kind.PLAIN;
    return KINDS.put(context, null, kind);
  }

  static void add(DemandForwardingBridgeSupport bridge) {
    STARTED.removeIf(known -> known.get() == null || known.get() == bridge);
    STARTED.add(0, new WeakReference<>(bridge));
    if (BrokerInternals.configurationOf(bridge).isCheckDuplicateMessagesOnDuplex()) {
      anyChecksDuplicates = true;
    }
  }

  /** The bridge that the connection belongs to, also if it started before Sluice was attached. */
  static @Nullable DemandForwardingBridgeSupport of(ConnectionContext context) {
    if (!isInsideJvm(context)) {
      return null;
    }
    DemandForwardingBridgeSupport known = withClientId(context.getClientId());
    if (known != null || !context.isNetworkConnection()) {
      return known;
    }
    addRunning(context.getBroker().getBrokerService());
    return withClientId(context.getClientId());
  }

  /** A bridge reaches its own broker through such connections. */
  private static boolean isInsideJvm(ConnectionContext context) {
    String remote =
        context.getConnection() == null ? null : context.getConnection().getRemoteAddress();
    return remote != null && remote.startsWith("vm:");
  }

  private static void addRunning(BrokerService broker) {
    List<@Nullable Object> running = new ArrayList<>();
    broker.getNetworkConnectors().forEach(connector -> running.addAll(connector.activeBridges()));
    for (TransportConnector connector : broker.getTransportConnectors()) {
      connector
          .getConnections()
          .forEach(
              connection ->
                  running.add(
                      RequiredMembers.readOrNull(
                          RequiredMembers.field(TransportConnection.class, "duplexBridge"),
                          connection)));
    }
    for (Object bridge : running) {
      if (bridge instanceof DemandForwardingBridgeSupport) {
        add((DemandForwardingBridgeSupport) bridge);
      }
    }
  }

  private static @Nullable DemandForwardingBridgeSupport withInboundProducer(ProducerId id) {
    for (WeakReference<DemandForwardingBridgeSupport> known : STARTED) {
      DemandForwardingBridgeSupport bridge = known.get();
      ProducerInfo inbound =
          bridge == null
              ? null
              : (ProducerInfo) RequiredMembers.readOrNull(INBOUND_PRODUCER, bridge);
      if (inbound != null && inbound.getProducerId().equals(id)) {
        return bridge;
      }
    }
    return null;
  }

  /** The newest bridge whose local connection has this id. */
  private static @Nullable DemandForwardingBridgeSupport withClientId(@Nullable String clientId) {
    for (WeakReference<DemandForwardingBridgeSupport> known : STARTED) {
      DemandForwardingBridgeSupport bridge = known.get();
      if (bridge != null
          && clientId != null
          && clientId.equals(BrokerInternals.localClientIdOf(bridge))) {
        return bridge;
      }
    }
    return null;
  }
}
