package sluice.it;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.awaitility.Awaitility.await;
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
import jakarta.jms.Session;
import jakarta.jms.XASession;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** What JMS and the broker promise still holds while Sluice holds messages back. */
class SemanticsIT extends BrokerTest {
  private static final String PULLING = "?jms.prefetchPolicy.all=0";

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
                      - {when: {destination: paced.>, operation: [subscribe, query]}, limit: {rate: 200/s, burst: 1, per: client}}
                      - {when: {topic: mixed.held}, limit: {rate: 1/h}}
                      - {when: {queue: slow.>}, limit: {rate: 2/s}}
                      - {when: {user: stuck.*}, limit: {rate: 1/h, per: client}}
                      - {when: {destination: sorted.>, selector: urgent}, importance: high}
                    """));
  }

  @BeforeEach
  void connectProducer() throws JMSException {
    producer = clients.session(broker.url(), null);
  }

  private MessageConsumer subscribe(Session session, String kind, String name) throws JMSException {
    return kind.equals("durable")
        ? session.createDurableSubscriber(session.createTopic(name), "d")
        : session.createConsumer(Clients.destination(session, kind + "://" + name));
  }

  /**
   * Artemis 2.31, also without Sluice, can cut off a client that reuses an id just after a close.
   */
  private MessageConsumer comeBack(String kind, String name) {
    return await()
        .ignoreException(JMSException.class)
        .until(() -> subscribe(clients.session(broker.url(), name), kind, name), Objects::nonNull);
  }

  private static String target(String kind, String name) {
    return (kind.equals("queue") ? "queue://" : "topic://") + name;
  }

  @Test
  void aWaitingConsumerKeepsNothingFromOneThatCanTakeIt() throws Exception {
    String queue = unique("queue://shared");
    Inbox stuck = Inbox.of(clients.session(broker.url(), unique("stuck")), queue);
    send(producer, queue, 500);
    stuck.awaitAll(1);

    assertThat(Inbox.of(clients.session(broker.url(), null), queue).awaitAtLeast(499))
        .isEqualTo(numbers(500).subList(1, 500));
  }

  @Test
  void aClosedConsumerLeavesItsTurnToTheNext() throws Exception {
    String queue = unique("queue://slow");
    send(producer, queue, 5);
    Session session = clients.session(broker.url() + PULLING, null);
    assertThat(receive(session.createConsumer(Clients.destination(session, queue)), 1))
        .containsExactly(0);
    List<Integer> received = new ArrayList<>();

    await()
        .pollInterval(1, MILLISECONDS)
        .atMost(20, SECONDS)
        .until(
            () -> {
              try (MessageConsumer poller =
                  session.createConsumer(Clients.destination(session, queue))) {
                Message message = poller.receive(20);
                return message != null && received.add(numberOf(message)) && received.size() == 3;
              }
            });
    assertThat(received).containsExactly(1, 2, 3);
  }

  @Test
  void aSmallMessageDoesNotOvertakeARefusedLargeOne() throws Exception {
    String queue = unique("queue://paced");
    send(
        producer,
        queue,
        100,
        100,
        DeliveryMode.NON_PERSISTENT,
        (message, number) -> message.setStringProperty("pad", "x".repeat(number % 7 * 500)));

    Inbox.of(clients.session(broker.url(), null), queue).awaitAll(100);
  }

  @Test
  void eachMessageGroupStaysWithOneConsumerInOrder() throws Exception {
    String queue = unique("queue://paced");
    List<Inbox> workers =
        List.of(
            Inbox.of(clients.session(broker.url(), null), queue),
            Inbox.of(clients.session(broker.url(), null), queue));
    send(
        producer,
        queue,
        120,
        100,
        DeliveryMode.PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "g" + number % 6));
    await().until(() -> workers.get(0).size() + workers.get(1).size() == 120);

    for (int group : numbers(6)) {
      Predicate<Integer> inGroup = number -> number % 6 == group;
      assertThat(workers.stream().map(worker -> worker.numbers().stream().filter(inGroup).toList()))
          .containsExactlyInAnyOrder(List.of(), numbers(120).stream().filter(inGroup).toList());
    }
  }

  @Test
  void anExclusiveConsumerStaysTheOnlyOne() throws Exception {
    String queue = unique("queue://paced.exclusive");
    String exclusive = queue + (Matrix.kind().isArtemis() ? "" : "?consumer.exclusive=true");
    Inbox first = Inbox.of(clients.session(broker.nativeUrl(), null), exclusive);
    Inbox second = Inbox.of(clients.session(broker.nativeUrl(), null), exclusive);
    send(producer, queue, 50);

    first.awaitAll(50);
    assertThat(second.numbers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "durable"})
  void whatAConsumerLeavesUnacknowledgedOrHeldGoesToTheNext(String kind) throws Exception {
    String name = unique("paced");
    Connection connection = clients.connect(broker.url(), name);
    MessageConsumer first =
        subscribe(connection.createSession(true, Session.SESSION_TRANSACTED), kind, name);
    send(producer, target(kind, name), 100, 100, DeliveryMode.PERSISTENT);
    assertThat(receive(first, 5)).isEqualTo(numbers(5));
    connection.close();

    assertThat(receive(comeBack(kind, name), 100)).isEqualTo(numbers(100));
  }

  @Test
  void aDurableSubscriberGetsPastMessagesOfAPreparedTransaction() throws Exception {
    String name = unique("paced");
    var factory = new ActiveMQXAConnectionFactory(broker.url());
    factory.setClientID(name);
    var connection = clients.adopt(factory.createXAConnection());
    XASession session = connection.createXASession();
    MessageConsumer consumer = subscribe(session, "durable", name);
    send(producer, "topic://" + name, 40, 100, DeliveryMode.PERSISTENT);
    var xid = new XATransactionId();
    xid.setGlobalTransactionId(new byte[] {1});
    xid.setBranchQualifier(new byte[] {1});
    session.getXAResource().start(xid, XAResource.TMNOFLAGS);
    assertThat(receive(consumer, 10)).isEqualTo(numbers(10));
    session.getXAResource().end(xid, XAResource.TMSUCCESS);
    session.getXAResource().prepare(xid);
    connection.close();

    assertThat(receive(comeBack("durable", name), 30)).isEqualTo(numbers(40).subList(10, 40));
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic", "durable"})
  void aPullForAHeldMessageIsAnsweredWithNothing(String kind) throws Exception {
    String name = unique("pull");
    MessageConsumer consumer =
        subscribe(clients.session(broker.url() + PULLING, unique("stuck")), kind, name);
    send(producer, target(kind, name), 3, 100, DeliveryMode.PERSISTENT);

    assertThat(receive(consumer, 1)).containsExactly(0);
    assertThat(consumer.receive(50)).isNull();
    assertThat(consumer.receiveNoWait()).isNull();
    assertThat(consumer.receive(50)).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic", "durable"})
  void aPullFromASortedLineThatIsEmptyIsAnswered(String kind) throws Exception {
    String name = unique("sorted");
    MessageConsumer consumer = subscribe(clients.session(broker.url() + PULLING, name), kind, name);
    for (int mode : List.of(DeliveryMode.PERSISTENT, DeliveryMode.NON_PERSISTENT)) {
      assertThat(consumer.receive(50)).isNull();
      assertThat(consumer.receiveNoWait()).isNull();
      send(producer, target(kind, name), 3, 100, mode);
      assertThat(receive(consumer, 3)).containsExactly(0, 1, 2);
    }
  }

  @Test
  void aSortedSubscriptionCanBeRemovedAfterItsConsumerLeftDuringAPull() throws Exception {
    String name = unique("sorted");
    Session session = clients.session(broker.url() + PULLING, name);
    MessageConsumer consumer = subscribe(session, "durable", name);
    assertThat(consumer.receiveNoWait()).isNull();
    Thread pulling = Threads.start("pull", () -> consumer.receive(500));
    await().pollInterval(1, MILLISECONDS).until(() -> pulling.getState() != Thread.State.RUNNABLE);
    consumer.close();
    // The broker's timer ends the first pull before this one.
    assertThat(subscribe(session, "queue", unique("empty")).receive(600)).isNull();

    assertThatNoException().isThrownBy(() -> session.unsubscribe("d"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic", "durable"})
  void drainingWithReceiveNoWaitGetsEverything(String kind) throws Exception {
    String name = unique("paced");
    MessageConsumer consumer = subscribe(clients.session(broker.url() + PULLING, name), kind, name);
    send(producer, target(kind, name), 30, 100, DeliveryMode.PERSISTENT);

    List<Integer> drained = new ArrayList<>();
    for (Message message; (message = consumer.receiveNoWait()) != null; ) {
      drained.add(numberOf(message));
    }
    assertThat(drained).isEqualTo(numbers(30));
  }

  /** Artemis, also without Sluice, now and then ends a pulling OpenWire browse early. */
  Stream<String> browserOptions() {
    return Matrix.kind().isArtemis() ? Stream.of("") : Stream.of("", PULLING);
  }

  @ParameterizedTest
  @MethodSource("browserOptions")
  void aPacedBrowserSeesEveryMessage(String options) throws Exception {
    String name = unique("paced");
    send(producer, "queue://" + name, 100);
    Session session = clients.session(broker.url() + options, null);

    Enumeration<?> seen = session.createBrowser(session.createQueue(name)).getEnumeration();
    assertThat(Collections.list(seen).stream().map(message -> numberOf((Message) message)))
        .isEqualTo(numbers(100));
  }

  @Test
  void aWildcardDurableSubscriberGetsAllOfEveryTopicAndDeliveryMode() throws Exception {
    String name = unique("paced");
    MessageConsumer consumer =
        subscribe(clients.session(broker.url(), name), "durable", name + ".>");
    for (int stream = 0; stream < 4; stream++) {
      int id = stream;
      send(
          producer,
          "topic://" + name + "." + stream / 2,
          25,
          100 + 3000 * stream,
          stream % 2 == 0 ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT,
          (message, number) -> message.setIntProperty("stream", id));
    }

    Map<Integer, List<Integer>> streams = new HashMap<>();
    for (int i = 0; i < 100; i++) {
      Message message = next(consumer);
      streams
          .computeIfAbsent(message.getIntProperty("stream"), key -> new ArrayList<>())
          .add(numberOf(message));
    }
    assertThat(streams.values()).hasSize(4).containsOnly(numbers(25));
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aHeldTopicDoesNotBlockTheOthersOfADurableSubscription() throws Exception {
    Inbox inbox = Inbox.of(subscribe(clients.session(broker.url(), "mixed"), "durable", "mixed.>"));
    send(producer, "topic://mixed.held", 5, 100, DeliveryMode.PERSISTENT);
    for (int sent = 1; sent <= 6; sent++) {
      send(producer, "topic://mixed.free", 1, 100, DeliveryMode.PERSISTENT);
      assertThat(inbox.awaitAtLeast(1 + sent)).hasSize(1 + sent).containsOnly(0);
    }
  }

  @Test
  void aWildcardSubscribersMessagesKeepTheirTopicsPolicyOnDisk() throws Exception {
    Broker small =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", 1_000_000)
                .withPolicy("policies: [{when: {topic: w.held}, limit: {rate: 1/h}}]"));
    Session consumer = clients.session(small.url(), null);
    Inbox inbox = Inbox.of(consumer, "topic://w.>");
    Inbox marker = Inbox.of(consumer, "topic://marker");
    Session sender = clients.session(small.url(), null);
    send(sender, "topic://w.held", 200, 10_000, DeliveryMode.NON_PERSISTENT);
    send(sender, "topic://w.free", 1);
    send(sender, "topic://marker", 1);
    marker.awaitAll(1);

    assertThat(inbox.awaitAtLeast(1)).containsExactly(0);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aTopicMessageThatFillsTheBrokersMemoryIsSentRatherThanBlockItsProducer() throws Exception {
    Broker small =
        start(
            Matrix.broker()
                .with("memory", 1_000_000)
                .withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Inbox inbox = Inbox.of(clients.session(small.url(), null), "topic://huge");
    send(
        clients.session(small.url(), null),
        "topic://huge",
        3,
        1_200_000,
        DeliveryMode.NON_PERSISTENT);

    inbox.awaitAll(3);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void advisoriesReachAClientWhoseMessagesAreHeld() throws Exception {
    String name = unique("watched");
    String user = unique("stuck");
    Connection connection = clients.connect(broker.url(), user);
    Inbox held =
        Inbox.of(connection.createSession(false, Session.AUTO_ACKNOWLEDGE), "topic://" + name);
    MessageConsumer advisories =
        subscribe(
            connection.createSession(false, Session.AUTO_ACKNOWLEDGE),
            "topic",
            "ActiveMQ.Advisory.Producer.Topic." + name);
    send(producer, "topic://" + name, 5);
    send(producer, "topic://" + name, 5);

    for (int i = 0; i < 4; i++) {
      assertThat(next(advisories).getJMSType()).isEqualTo("Advisory");
    }
    assertThat(held.size()).isLessThanOrEqualTo(1);
  }

  @Test
  void aQueuesHeldMessagesSpillToDiskAndLeaveNoMemoryBehind() throws Exception {
    assertHeldMessagesSpill("queue");
  }

  @ParameterizedTest
  @ValueSource(strings = {"topic", "durable"})
  @Tag(Matrix.SLOW)
  void aSubscriptionsHeldMessagesSpillToDiskAndLeaveNoMemoryBehind(String kind) throws Exception {
    assertHeldMessagesSpill(kind);
  }

  private void assertHeldMessagesSpill(String kind) throws Exception {
    Broker small =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", 2_000_000)
                .withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Inbox inbox = Inbox.of(subscribe(clients.session(small.url(), "reader"), kind, "spill"));
    send(
        clients.session(small.url(), null),
        target(kind, "spill"),
        600,
        10_000,
        kind.equals("topic") ? DeliveryMode.NON_PERSISTENT : DeliveryMode.PERSISTENT);
    assertThat(inbox.size()).isLessThanOrEqualTo(1);
    small.reload("capacity: {dispatch: 5 MB/s}");

    inbox.awaitAll(600);
    await().until(() -> small.memoryInUse() == 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"optimized-dispatch", "prioritized", "persistent"})
  @Tag(Matrix.CLASSIC)
  void aQueueOfManyPagesIsReleasedWithoutAnyAcknowledgement(String setting) throws Exception {
    Broker own =
        start(Matrix.broker().with(setting, true).withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Inbox inbox =
        Inbox.of(
            clients
                .connect(own.url() + "?jms.prefetchPolicy.all=10000", null)
                .createSession(false, Session.DUPS_OK_ACKNOWLEDGE),
            "queue://pages");
    send(clients.session(own.url(), null), "queue://pages", 1500);
    own.reload("mode: off");

    inbox.awaitAll(1500);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aSubscriberWithNoRoomToWaitLosesNothing() throws Exception {
    Broker limited =
        start(
            Matrix.broker()
                .with("pending-limit", 0)
                .withPolicy("policies: [{limit: {rate: 1/h}}]"));
    Inbox inbox = Inbox.of(clients.session(limited.url(), null), "topic://t");
    send(clients.session(limited.url(), null), "topic://t", 50);

    inbox.awaitAll(50);
  }
}
