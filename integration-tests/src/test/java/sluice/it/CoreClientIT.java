package sluice.it;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Relay;
import sluice.testbed.ThinLink;

/** What only Artemis and its own client have. */
@Tag(Matrix.ARTEMIS)
class CoreClientIT extends BrokerTest {
  private static final int COUNT = 40;

  enum Kind {
    QUEUE,
    TOPIC,
    DURABLE,
    SHARED,
    SHARED_DURABLE
  }

  private Broker broker;
  private Session producer;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy(
                    """
        policies:
          - {when: {destination: paced.>, operation: [subscribe, query]}, limit: {rate: 400/s, burst: 1, per: destination}}
          - {when: {destination: large.>}, limit: {bandwidth: 2 MB/s, rate: 20/s}}
          - {when: {destination: converted.>}, limit: {rate: 30/s, burst: 1}}
          - {when: {destination: browsed.>, operation: query}, limit: {bandwidth: 2 MB/s}}
          - {when: {destination: ample.>, operation: query}, limit: {bandwidth: 10 GB/s}}
          - {when: {destination: slowly.>, operation: query}, limit: {rate: 5/s, burst: 1}}
          - {when: {destination: stuck.>}, limit: {rate: 1/h, per: destination}}
        """));
  }

  @BeforeEach
  void connectProducer() throws JMSException {
    producer = clients.session(broker.nativeUrl(), null);
  }

  /** The relay's delay keeps a paced message on its way during each call. */
  @Test
  void recoverJustAfterAcknowledgeRepeatsNothing() throws Exception {
    String name = unique("paced");
    send(producer, "queue://" + name, COUNT);
    try (Relay relay = new Relay(broker.port("tcp"))) {
      relay.delay(10);
      Connection connection = clients.connect(broker.nativeUrl(relay.port()), null);
      Session session = connection.createSession(Session.CLIENT_ACKNOWLEDGE);
      MessageConsumer consumer = session.createConsumer(session.createQueue(name));

      List<Integer> received = new ArrayList<>();
      while (received.size() < COUNT) {
        Message message = next(consumer);
        received.add(numberOf(message));
        message.acknowledge();
        MILLISECONDS.sleep(5); // The application's own work, shorter than a round trip.
        session.recover();
      }

      assertThat(received).isEqualTo(numbers(COUNT));
      connection.close();
    }
  }

  /** A rollback drains the link, and the broker converts each message into many frames at once. */
  @Test
  void anAmqpConsumerOfPacedLargeMessagesCanRollBack() throws Exception {
    String name = unique("converted");
    send(producer, "queue://" + name, 20, 300_000, DeliveryMode.NON_PERSISTENT);
    Session session =
        clients
            .connect(
                "amqp://" + Broker.LOOPBACK + ":" + broker.port("tcp") + "?amqp.drainTimeout=20000",
                null)
            .createSession(Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(session.createQueue(name));

    List<Integer> received = new ArrayList<>();
    while (received.size() < 20) {
      received.add(numberOf(next(consumer)));
      session.commit();
      session.rollback();
    }

    assertThat(received).containsExactlyInAnyOrderElementsOf(numbers(20));
  }

  /** The client skips the expired one, and is still waiting for the answer to its first request. */
  @Test
  void aBrowseGoesOnAfterAPacedLargeMessageThatHasExpired() throws Exception {
    browsePastAnExpiredMessage(unique("browsed"), 1_000_000, 1);
  }

  /** In some of these browses, the client's request meets the end of the large message. */
  @ParameterizedTest
  @ValueSource(ints = {110_000, 250_000, 450_000, 850_000})
  void aBrowseGoesOnWhereverInALargeMessageItsRequestArrives(int bytes) throws Exception {
    browsePastAnExpiredMessage(unique("ample"), bytes, 200);
  }

  /** The replies to its first and second requests are both waiting when the last message goes. */
  @Test
  void aBrowseEndsAlthoughItsLastMessageIsHeldAndHasExpired() throws Exception {
    String name = unique("slowly");
    send(producer, "queue://" + name, 1);
    send(
        producer,
        "queue://" + name,
        1,
        20,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setJMSExpiration(1));
    Session session = clients.session(broker.nativeUrl() + "?consumerWindowSize=0", null);

    for (int i = 0; i < 5; i++) {
      try (QueueBrowser browser = session.createBrowser(session.createQueue(name))) {
        Enumeration<?> browsed = browser.getEnumeration();
        assertThat(Collections.list(browsed)).hasSize(1);
      }
    }
  }

  private void browsePastAnExpiredMessage(String name, int bytes, int times) throws Exception {
    send(
        producer,
        "queue://" + name,
        1,
        bytes,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setJMSExpiration(1));
    send(producer, "queue://" + name, 3);

    for (int i = 0; i < times; i++) {
      try (QueueBrowser browser = producer.createBrowser(producer.createQueue(name))) {
        Enumeration<?> browsed = browser.getEnumeration();
        assertThat(Collections.list(browsed))
            .as("browse %d", i)
            .map(each -> numberOf((Message) each))
            .isEqualTo(numbers(3));
      }
    }
  }

  Stream<Arguments> everyConsumer() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                Stream.of(
                        Session.SESSION_TRANSACTED,
                        Session.AUTO_ACKNOWLEDGE,
                        Session.CLIENT_ACKNOWLEDGE,
                        Session.DUPS_OK_ACKNOWLEDGE)
                    .flatMap(
                        mode ->
                            Stream.of(0, 1_048_576, -1)
                                .map(window -> arguments(kind, mode, window))));
  }

  @ParameterizedTest(name = "{0} mode={1} window={2}")
  @MethodSource("everyConsumer")
  void arrivesOnceAndInOrder(Kind kind, int mode, int window) throws Exception {
    String name = unique("paced");
    Session session =
        clients
            .connect(broker.nativeUrl() + "?consumerWindowSize=" + window, name)
            .createSession(mode);
    MessageConsumer consumer =
        switch (kind) {
          case QUEUE -> session.createConsumer(session.createQueue(name));
          case TOPIC -> session.createConsumer(session.createTopic(name));
          case DURABLE -> session.createDurableConsumer(session.createTopic(name), "d");
          case SHARED -> session.createSharedConsumer(session.createTopic(name), "s");
          case SHARED_DURABLE ->
              session.createSharedDurableConsumer(session.createTopic(name), "s");
        };
    long start = System.nanoTime();
    send(producer, (kind == Kind.QUEUE ? "queue://" : "topic://") + name, COUNT);

    assertThat(receive(consumer, COUNT)).isEqualTo(numbers(COUNT));
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(COUNT - 3) / 400);
    assertThat(consumer.receiveNoWait()).isNull();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1_048_576})
  void neitherABrowserNorReceiveNoWaitTakesAHeldQueueForAnEmptyOne(int window) throws Exception {
    String name = unique("paced");
    send(producer, "queue://" + name, 100);
    Session session = clients.session(broker.nativeUrl() + "?consumerWindowSize=" + window, null);

    Enumeration<?> seen = session.createBrowser(session.createQueue(name)).getEnumeration();
    assertThat(Collections.list(seen).stream().map(message -> numberOf((Message) message)))
        .isEqualTo(numbers(100));
    MessageConsumer consumer = session.createConsumer(session.createQueue(name));
    List<Integer> drained = new ArrayList<>();
    for (Message message; (message = consumer.receiveNoWait()) != null; ) {
      drained.add(numberOf(message));
    }
    assertThat(drained).isEqualTo(numbers(100));
  }

  @Test
  void aBrowseGoesOnPastExpiredMessages() throws Exception {
    String name = unique("paced");
    send(
        producer,
        "queue://" + name,
        60,
        100,
        DeliveryMode.NON_PERSISTENT,
        (message, number) -> message.setJMSExpiration(number % 3 == 0 ? 0 : 1));
    long expired = System.currentTimeMillis() + 2;
    await().until(() -> System.currentTimeMillis() > expired);

    Enumeration<?> seen = producer.createBrowser(producer.createQueue(name)).getEnumeration();
    assertThat(Collections.list(seen)).hasSize(20);
  }

  @Test
  void receiveNoWaitReturnsAlthoughTheMessageStaysHeld() throws Exception {
    String queue = unique("queue://stuck");
    send(producer, queue, 2);
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, queue);

    assertThat(numberOf(next(consumer))).isZero();
    assertThat(consumer.receiveNoWait()).isNull();
  }

  @Test
  void whatAConsumersSelectorRejectsIsNotCharged() throws Exception {
    String name = unique("stuck");
    send(
        producer,
        "queue://" + name,
        50,
        100,
        DeliveryMode.NON_PERSISTENT,
        (message, number) -> message.setIntProperty("n", number));
    Session session = clients.session(broker.nativeUrl(), null);

    assertThat(receive(session.createConsumer(session.createQueue(name), "n = 49"), 1))
        .containsExactly(49);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1_048_576, -1})
  void largeMessagesArriveWholeAndCountOnceAgainstARate(int window) throws Exception {
    String queue = unique("queue://large");
    send(producer, queue, 4, 700_000, DeliveryMode.PERSISTENT);
    long start = System.nanoTime();

    assertThat(
            receive(
                clients.consumer(broker.nativeUrl() + "?consumerWindowSize=" + window, null, queue),
                4))
        .isEqualTo(numbers(4));
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(1));
  }

  @ParameterizedTest(name = "in AMQP: {0}")
  @ValueSource(booleans = {false, true})
  @Tag(Matrix.SLOW)
  void anAlertPassesALargeMessageOnTheSameConnection(boolean amqp) throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy(
                    "capacity: {dispatch: 450 KB/s}\npolicies: [{when: {topic: alerts}, importance: critical}]"));
    try (ThinLink link = new ThinLink(own.port("tcp"), 500_000)) {
      Connection connection = connect(own, link.port(), amqp);
      Inbox video = Inbox.of(connection.createSession(), "topic://video");
      Inbox alerts = Inbox.of(connection.createSession(), "topic://alerts");
      Session sender = connect(own, own.port("tcp"), amqp).createSession();
      send(sender, "topic://video", 1, 2_000_000, DeliveryMode.NON_PERSISTENT);
      await().pollInterval(5, MILLISECONDS).until(() -> link.bytesCarried() > 100_000);
      send(sender, "topic://alerts", 1);

      alerts.awaitAll(1);
      assertThat(link.bytesCarried()).isLessThan(1_000_000);
      video.awaitAll(1);
      clients.close();
    }
  }

  private Connection connect(Broker to, int port, boolean amqp) throws JMSException {
    return amqp
        ? clients.adopt(
            new JmsConnectionFactory("amqp://" + Broker.LOOPBACK + ":" + port).createConnection())
        : clients.connect(to.nativeUrl(port), null);
  }

  @Test
  void aPacedConsumerIsNotKilledAsSlowButAFrozenOneStillIs() throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("abort-slow", true)
                .withPolicy("policies: [{when: {queue: paced}, limit: {rate: 20/s, burst: 1}}]"));
    Session sender = clients.session(own.nativeUrl(), null);
    send(sender, "queue://paced,queue://frozen", 300);
    MessageConsumer paced = clients.consumer(own.nativeUrl(), null, "queue://paced");
    if (paced.receive(Traffic.PATIENCE_MILLIS) == null) {
      // The broker also kills one that it judges before Sluice has held anything back.
      clients.close();
      clients.failures().clear();
      paced = clients.consumer(own.nativeUrl(), null, "queue://paced");
      Traffic.next(paced);
    }

    assertThat(receive(paced, 70)).isEqualTo(numbers(71).subList(1, 71));
    assertThat(clients.failures()).isEmpty();
    clients.consumer(own.nativeUrl(), null, "queue://frozen");
    await().atMost(30, SECONDS).until(() -> !clients.failures().isEmpty());
  }
}
