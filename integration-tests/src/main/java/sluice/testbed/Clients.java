package sluice.testbed;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;

/** Ordinary JMS connections, closed together. */
public final class Clients implements AutoCloseable {
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private final List<JMSException> failures = new CopyOnWriteArrayList<>();

  /** Reads {@code queue://name} or {@code topic://name}. */
  public static Destination destination(String name) {
    return ActiveMQDestination.createDestination(name, ActiveMQDestination.QUEUE_TYPE);
  }

  /** A started OpenWire connection. A user's name is its client id as well. */
  public Connection connect(String url, @Nullable String user) throws JMSException {
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
    factory.setCloseTimeout(2000);
    factory.setClientID(user);
    return adopt(factory.createConnection(user, user == null ? null : ""));
  }

  public Session session(String url, @Nullable String user) throws JMSException {
    return connect(url, user).createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  public <C extends Connection> C adopt(C connection) throws JMSException {
    connections.add(connection);
    connection.setExceptionListener(failures::add);
    connection.start();
    return connection;
  }

  /** What the connections reported, such as being cut off. */
  public List<JMSException> failures() {
    return failures;
  }

  @Override
  public void close() {
    for (Connection connection : connections) {
      try {
        connection.close();
      } catch (JMSException brokerGone) {
        failures.add(brokerGone);
      }
    }
    connections.clear();
  }
}
