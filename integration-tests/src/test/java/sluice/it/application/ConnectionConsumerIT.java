package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionConsumer;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.ServerSession;
import jakarta.jms.Session;
import java.net.URI;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Inbox;
import sluice.it.support.Traffic;
import sluice.testbed.Relay;

/**
 * Classic's way of delivering to a server's pool of sessions, on which its resource adapter builds.
 */
class ConnectionConsumerIT extends ApplicationTest {
  private static final String THREE_JOBS =
      "policies: [{when: {queue: $.jobs}, limit: {rate: 1/h, burst: 3}}]";

  private final Inbox inbox = new Inbox();
  private final Semaphore turns = new Semaphore(1000);

  @Test
  void heldMessagesTakeNoThreadAndComeInOrderWhenTheLimitGoes() throws Exception {
    policy(THREE_JOBS);
    Connection connection = connect(Provider.CLASSIC.factory());
    ExecutorService oneThread = closingPool();
    consume(connection, "jobs", oneThread);
    consume(connection, "alerts", oneThread);
    fill(Provider.CLASSIC, "jobs", 50);
    inbox.awaitAtLeast(3);

    fill(Provider.CLASSIC, "alerts", 1);

    assertThat(inbox.awaitAtLeast(4)).containsExactly(0, 1, 2, 0);
    policy("policies: []");
    assertThat(inbox.awaitAtLeast(51).subList(4, 51)).isEqualTo(numbers(50).subList(3, 50));
  }

  @Test
  void heldMessagesGoBackToTheBrokerWhenTheirConsumerCloses() throws Exception {
    policy(THREE_JOBS);
    fill(Provider.CLASSIC, "jobs", 20);
    Connection connection = connect(Provider.CLASSIC.factory());
    ExecutorService pool = closingPool();
    ConnectionConsumer first = consume(connection, "jobs", pool);
    inbox.awaitAtLeast(3);
    pool.submit(() -> {}).get();

    first.close();
    policy("policies: []");
    consume(connection, "jobs", pool);

    assertThat(inbox.awaitAtLeast(20)).isEqualTo(numbers(20));
  }

  @Test
  void heldMessagesComeOnceAfterAFailover() throws Exception {
    policy(THREE_JOBS);
    fill(Provider.CLASSIC, "jobs", 20);
    Relay relay = closing(new Relay(URI.create(System.getProperty("classic.url")).getPort()));
    Connection connection =
        connect(new ActiveMQConnectionFactory("failover:(" + relay.url("tcp") + ")"));
    ExecutorService pool = closingPool();
    consume(connection, "jobs", pool);
    inbox.awaitAtLeast(3);
    pool.submit(() -> {}).get();
    roundTrip(connection);

    relay.interrupt();
    relay.listenAgain();
    roundTrip(connection);
    policy("policies: []");

    assertThat(inbox.awaitAtLeast(20)).isEqualTo(numbers(20));
    pool.submit(() -> {}).get();
    roundTrip(connection);
    assertThat(inbox.size()).isEqualTo(20);
    Session session = session(Provider.CLASSIC);
    assertThat(
            session
                .createBrowser(
                    session.createQueue("ActiveMQ.DLQ"),
                    "dlqDeliveryFailureCause LIKE '%uplicate%'")
                .getEnumeration()
                .hasMoreElements())
        .as("repeats that the client sent to the dead-letter queue")
        .isFalse();
  }

  @Test
  void aMessageThatExpiresWhileItWaitsFreesItsPermit() throws Exception {
    policy("policies: [{when: {queue: $.jobs}, limit: {concurrent: 1}, lease: 1 h}]");
    turns.drainPermits();
    consume(connect(Provider.CLASSIC.factory()), "jobs", closingPool());
    Session session = session(Provider.CLASSIC);
    MessageProducer producer = session.createProducer(queue(session, "jobs"));
    producer.send(numbered(session, 0));
    Message brief = numbered(session, 1);
    producer.send(brief, PERSISTENT, Message.DEFAULT_PRIORITY, 300);
    producer.send(numbered(session, 2));

    await().until(() -> System.currentTimeMillis() > brief.getJMSExpiration());
    turns.release(3);

    assertThat(inbox.awaitAtLeast(2)).containsExactly(0, 2);
  }

  @Test
  void maxDelayDropsAHeldMessageWithoutCallingTheListener() throws Exception {
    policy(
        """
        policies:
          - {when: {queue: $.jobs, selector: bulk}, limit: {rate: 1/h, burst: 1}, max-delay: 50 ms}
        """);
    consume(connect(Provider.CLASSIC.factory()), "jobs", closingPool());

    Traffic.send(
        session(Provider.CLASSIC),
        "queue://" + prefix + ".jobs",
        4,
        100,
        NON_PERSISTENT,
        (message, number) -> message.setBooleanProperty("bulk", number < 3));

    assertThat(inbox.awaitAtLeast(2)).containsExactly(0, 3);
  }

  /** Returns once the broker has all that the connection sent before. */
  private void roundTrip(Connection connection) throws JMSException {
    Traffic.send(session(connection), "queue://" + prefix + ".other", 1, 100, PERSISTENT);
  }

  private static Message numbered(Session session, int number) throws JMSException {
    var message = session.createBytesMessage();
    message.writeBytes(Traffic.body(number, 100));
    return message;
  }

  private ExecutorService closingPool() {
    ExecutorService pool = Executors.newSingleThreadExecutor();
    closing((AutoCloseable) pool::shutdownNow);
    return pool;
  }

  private ConnectionConsumer consume(Connection connection, String queue, ExecutorService pool)
      throws JMSException {
    Session session = session(connection);
    session.setMessageListener(
        message -> {
          turns.acquireUninterruptibly();
          inbox.add(numberOf(message));
        });
    ServerSession pooled =
        new ServerSession() {
          @Override
          public Session getSession() {
            return session;
          }

          @Override
          public void start() {
            pool.execute(session);
          }
        };
    return connection.createConnectionConsumer(queue(session, queue), null, () -> pooled, 1000);
  }
}
