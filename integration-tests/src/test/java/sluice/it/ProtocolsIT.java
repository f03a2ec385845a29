package sluice.it;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

class ProtocolsIT extends BrokerTest {
  private static final int ALLOWANCE_BYTES = 200_000;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = Matrix.broker().listen("nio");
    for (Protocol protocol : Protocol.values()) {
      broker.listen(protocol.scheme);
    }
    share(
        broker.withPolicy(
            """
            links: {side-door: {when: {port: %d}}}
            policies:
              - {when: {topic: metered.>}, limit: {bandwidth: 1 B/s, burst: %d B, per: destination}}
              - {when: {destination: paced.>, operation: [subscribe, query]}, limit: {rate: 200/s, burst: 1}}
              - {when: {link: side-door}, limit: {rate: 1/h}}
            """
                .formatted(broker.port("nio"), ALLOWANCE_BYTES)));
  }

  /** A bucket that does not refill lets through its burst, and the socket shows what that was. */
  @ParameterizedTest
  @MethodSource("sluice.it.support.Protocol#spoken")
  void whatIsChargedIsWhatGoesOnTheWire(Protocol protocol) throws Exception {
    String topic = unique("metered");
    Inbox inbox = new Inbox();
    try (ThinLink counter = ThinLink.unlimited(broker.port(protocol.scheme))) {
      AutoCloseable subscriber = protocol.subscribe(counter.port(), topic, inbox);
      try (subscriber) {
        long handshake = counter.bytesCarried();
        send(
            clients.session(broker.url(), null),
            "topic://" + topic,
            1200,
            200,
            DeliveryMode.NON_PERSISTENT);
        await()
            .during(500, MILLISECONDS)
            .untilAsserted(
                () ->
                    assertThat(counter.bytesCarried() - handshake)
                        .isCloseTo(
                            ALLOWANCE_BYTES, withinPercentage(Matrix.kind().isArtemis() ? 5 : 3)));
        assertThat(inbox.numbers()).isEqualTo(numbers(inbox.size()));
      }
    }
  }

  @Test
  void aLinkCanBeOneOfTheBrokersPorts() throws Exception {
    String topic = unique("topic://ports");
    Inbox side = Inbox.of(clients.session("tcp://127.0.0.1:" + broker.port("nio"), null), topic);
    Inbox front = Inbox.of(clients.session(broker.url(), null), topic);
    send(clients.session(broker.url(), null), topic, 200);

    front.awaitAll(200);
    assertThat(side.size()).isLessThanOrEqualTo(1);
  }

  private Session amqp(String options, String clientId) throws JMSException {
    Connection connection =
        new JmsConnectionFactory(broker.url("amqp") + options).createConnection();
    connection.setClientID(clientId);
    return clients.adopt(connection).createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  @ParameterizedTest
  @CsvSource({"queue, 0", "queue, 1", "queue, 1000", "durable, 0", "durable, 1000"})
  void anAmqpConsumerThatDrainsItsCreditMissesNothing(String kind, int prefetch) throws Exception {
    String name = unique("paced");
    Session session = amqp("?jms.prefetchPolicy.all=" + prefetch, name);
    MessageConsumer consumer =
        kind.equals("queue")
            ? session.createConsumer(session.createQueue(name))
            : session.createDurableSubscriber(session.createTopic(name), "d");
    send(
        clients.session(broker.url(), null),
        (kind.equals("queue") ? "queue://" : "topic://") + name,
        60,
        100,
        DeliveryMode.PERSISTENT);

    List<Integer> received = new ArrayList<>();
    await()
        .pollInterval(1, MILLISECONDS)
        .atMost(30, SECONDS)
        .until(
            () -> {
              Message message = consumer.receiveNoWait();
              return message != null
                  && received.add(Traffic.numberOf(message))
                  && received.size() == 30;
            });
    received.addAll(receive(consumer, 30));
    assertThat(received).isEqualTo(numbers(60));
  }

  /** Each receive ends in a drain, and wakes come at any moment of it. */
  @Test
  void everyDrainOfAPacedAmqpConsumerIsAnswered() throws Exception {
    String name = unique("paced");
    Session session = amqp("?jms.prefetchPolicy.all=0&amqp.drainTimeout=20000", name);
    MessageConsumer consumer = session.createConsumer(session.createQueue(name));
    send(clients.session(broker.url(), null), "queue://" + name, 300);

    List<Integer> received = new ArrayList<>();
    while (received.size() < 300) {
      Message message = consumer.receive(1 + received.size() % 5);
      if (message != null) {
        received.add(Traffic.numberOf(message));
      }
    }

    assertThat(received).isEqualTo(numbers(300));
    assertThat(clients.failures()).isEmpty();
  }

  @Test
  void anAmqpBrowserSeesEveryMessage() throws Exception {
    String name = unique("paced");
    send(clients.session(broker.url(), null), "queue://" + name, 50);
    Session session = amqp("", name);

    Enumeration<?> seen = session.createBrowser(session.createQueue(name)).getEnumeration();
    assertThat(Collections.list(seen)).hasSize(50);
  }
}
