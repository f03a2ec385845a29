package sluice.testbed;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.jspecify.annotations.Nullable;

/** Ordinary JMS connections, closed together. */
public final class Clients implements AutoCloseable {
  private final List<Connection> connections = new CopyOnWriteArrayList<>();
  private final List<JMSException> failures = new CopyOnWriteArrayList<>();

  /** Reads {@code queue://name} or {@code topic://name}. */
  public static Destination destination(Session session, String name) throws JMSException {
    String bare = name.substring(name.indexOf("://") + 3);
    return name.startsWith("topic:") ? session.createTopic(bare) : session.createQueue(bare);
  }

  /** A consumer of such a destination, on a connection of its own. */
  public MessageConsumer consumer(String url, @Nullable String user, String destination)
      throws JMSException {
    Session session = session(url, user);
    return session.createConsumer(destination(session, destination));
  }

  /**
   * A started connection: CORE for {@code core://}, AMQP for {@code amqp://}, else OpenWire. A
   * user's name is its client id too.
   */
  public Connection connect(String url, @Nullable String user) throws JMSException {
    String password = user == null ? null : "";
    if (url.startsWith("amqp:")) {
      JmsConnectionFactory amqp = new JmsConnectionFactory(url);
      amqp.setClientID(user);
      return adopt(amqp.createConnection(user, password));
    }
    if (url.startsWith("core:")) {
      ActiveMQJMSConnectionFactory core =
          new ActiveMQJMSConnectionFactory(url.replace("core:", "tcp:"));
      core.setClientID(user);
      return adopt(core.createConnection(user, password));
    }
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(url);
    factory.setCloseTimeout(2000);
    factory.setClientID(user);
    return adopt(factory.createConnection(user, password));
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

  /** One request to itself, on a connection and a temporary queue that are both gone afterwards. */
  public static void visit(String url, String user) throws JMSException {
    try (Clients own = new Clients()) {
      Session session = own.session(url, user);
      TemporaryQueue replies = session.createTemporaryQueue();
      MessageConsumer consumer = session.createConsumer(replies);
      session
          .createProducer(replies)
          .send(
              session.createTextMessage(user),
              DeliveryMode.NON_PERSISTENT,
              Message.DEFAULT_PRIORITY,
              0);
      if (consumer.receive(30_000) == null) {
        throw new JMSException("no reply for " + user);
      }
    }
  }

  /** What the connections reported, such as being cut off. */
  public List<JMSException> failures() {
    return failures;
  }

  /**
   * Closes the connections to a broker that was killed, without waiting. A CORE client that has not
   * noticed yet waits half a minute for an answer.
   */
  public void abandon() {
    Clients dying = new Clients();
    dying.connections.addAll(connections);
    connections.clear();
    Threads.start("abandoned", dying::close);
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
