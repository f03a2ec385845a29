package sluice.agent.jms.adapter;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.jms.Connection;
import javax.jms.ConnectionFactory;
import javax.jms.Destination;
import javax.jms.JMSConsumer;
import javax.jms.JMSContext;
import javax.jms.JMSProducer;
import javax.jms.MessageConsumer;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.client.EmbeddedConnections;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.application.ApplicationConnection;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Finds the session and the connection of a producer or consumer. JMS has no way back from one to
 * those, and hooks on their creation would miss what was open before an attach. So this follows
 * fields that hold JMS objects.
 */
final class EndpointResolver {
  private static final SideTable<Object, Endpoint> KNOWN = new SideTable<>();
  private static final SideTable<Object, ApplicationConnection> CONNECTION_STATES =
      new SideTable<>();
  private static final AtomicLong CONNECTIONS = new AtomicLong();
  private static final int LONGEST_LINEAGE = 32;
  private static final boolean HAS_JMS_2 =
      Stream.of(ConnectionFactory.class.getMethods())
          .anyMatch(method -> method.getName().equals("createContext"));

  /** JMS does not tell the user. These are for ActiveMQ Classic, Artemis and Qpid. */
  private static final String[][] USER = {
    {"info", "userName"}, {"username"}, {"connectionInfo", "username"}
  };

  private static final String[] PLAIN_WRAPPERS = {
    "org.messaginghub.pooled.jms.",
    "org.apache.activemq.jms.pool.",
    "org.springframework.jms.connection."
  };

  private enum Tier {
    ENDPOINT,
    CONTEXT,
    SESSION,
    CONNECTION
  }

  private final List<Object> lineage = new ArrayList<>();

  /** In each tier, the object that wraps no other. */
  private final Map<Tier, Object> innermost = new EnumMap<>(Tier.class);

  private EndpointResolver() {}

  /**
   * Returns the state of a producer, consumer or browser, or of whatever calls a listener. Never
   * throws.
   */
  static Endpoint of(@Nullable Object endpoint) {
    if (endpoint == null) {
      return RuntimeAccess.APPLICATION.unknownEndpoint();
    }
    try {
      Endpoint known = KNOWN.get(endpoint);
      return known != null
          ? known
          : KNOWN.put(endpoint, null, new EndpointResolver().describe(endpoint));
    } catch (RuntimeException | Error fault) {
      RuntimeAccess.LOG.fault("finding a connection", fault);
      return RuntimeAccess.APPLICATION.unknownEndpoint();
    }
  }

  /** The state of a connection that a message went through; null for any other object. */
  static @Nullable ApplicationConnection connectionStateOf(Object subject) {
    return CONNECTION_STATES.get(subject);
  }

  private Endpoint describe(Object endpoint) {
    Tier tier = tierOf(endpoint);
    visit(endpoint, tier == null ? Tier.ENDPOINT : tier);
    Object connection = innermost.get(Tier.CONNECTION);
    Object owner = connection != null ? connection : innermost.get(Tier.CONTEXT);
    return RuntimeAccess.APPLICATION.newEndpoint(
        owner == null ? null : connectionState(owner),
        lineage,
        innermost.get(Tier.SESSION),
        connection,
        sourceOf(innermost.get(Tier.ENDPOINT)),
        connection != null
            && lineage.stream()
                .allMatch(each -> tierOf(each) != Tier.ENDPOINT || isPlain(each, connection)));
  }

  /**
   * Whether the endpoint is a known client's or pool's, and only passes messages on. Any other
   * wrapper may encrypt, sign, reroute or enlist in a transaction. So may a producer's own
   * transformer on Classic.
   */
  private static boolean isPlain(Object endpoint, Object connection) {
    String name = endpoint.getClass().getName();
    Object transformer = OptionalMembers.read(endpoint, "getTransformer()");
    return (TransactionDetector.isOfKnownClient(endpoint)
            || Stream.of(PLAIN_WRAPPERS).anyMatch(name::startsWith))
        && (transformer == null
            || transformer == OptionalMembers.read(connection, "getTransformer()"));
  }

  /**
   * Follows the object's fields. What it wraps comes first, so that the provider's own session is
   * found before a pool's.
   */
  private void visit(Object object, Tier tier) {
    if (lineage.size() == LONGEST_LINEAGE || lineage.stream().anyMatch(seen -> seen == object)) {
      return;
    }
    lineage.add(object);
    Map<Tier, List<Object>> held = new EnumMap<>(Tier.class);
    for (Object value : OptionalMembers.references(object)) {
      Tier its = tierOf(value);
      if (its != null && its.compareTo(tier) >= 0) {
        held.computeIfAbsent(its, key -> new ArrayList<>()).add(value);
      }
    }
    held.forEach((its, values) -> values.forEach(value -> visit(value, its)));
    innermost.putIfAbsent(tier, object);
  }

  private static @Nullable Tier tierOf(Object object) {
    if (object instanceof Connection) {
      return Tier.CONNECTION;
    }
    if (object instanceof Session) {
      return Tier.SESSION;
    }
    if (object instanceof MessageProducer
        || object instanceof MessageConsumer
        || object instanceof QueueBrowser) {
      return Tier.ENDPOINT;
    }
    return !HAS_JMS_2
        ? null
        : object instanceof JMSContext
            ? Tier.CONTEXT
            : object instanceof JMSConsumer || object instanceof JMSProducer ? Tier.ENDPOINT : null;
  }

  private static ApplicationConnection connectionState(Object connection) {
    ApplicationConnection known = CONNECTION_STATES.get(connection);
    if (known != null) {
      return known;
    }
    Client.Builder client = new Client.Builder("connection " + CONNECTIONS.incrementAndGet());
    client.clientId(
        MessageFields.orNull(
            () ->
                connection instanceof Connection
                    ? ((Connection) connection).getClientID()
                    : ((JMSContext) connection).getClientID()));
    client.embeddedConnection(EmbeddedConnections.idOf(connection));
    for (String[] path : USER) {
      Object user = OptionalMembers.read(connection, path);
      if (user instanceof String) {
        client.user((String) user);
      }
    }
    return CONNECTION_STATES.put(
        connection, null, RuntimeAccess.APPLICATION.newConnection(client.build()));
  }

  private static @Nullable Address sourceOf(@Nullable Object consumer) {
    if (consumer == null || consumer instanceof MessageProducer) {
      return null;
    }
    List<@Nullable Object> candidates = new ArrayList<>(OptionalMembers.references(consumer));
    if (tierOf(consumer) == Tier.ENDPOINT) {
      candidates.add(0, OptionalMembers.read(consumer, "getDestination()"));
    }
    for (Object candidate : candidates) {
      if (candidate instanceof Destination) {
        return MessageFields.orNull(() -> DestinationNames.of((Destination) candidate, null));
      }
    }
    return null;
  }
}
