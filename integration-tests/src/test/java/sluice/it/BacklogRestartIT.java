package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.assertOvertook;
import static sluice.it.support.Backlogs.drain;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.XASession;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.ArtemisConsole;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** What becomes of a sorted backlog when the broker, the agent or the policy changes under it. */
@Tag(Matrix.SLOW)
class BacklogRestartIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {selector: urgent}, importance: high}
        - {when: {queue: orders, operation: publish, user: boss}, importance: high}
        - {when: {queue: tenants}, fair: {by: tenant}}
        - {window: off}
      """;
  private static final int COUNT = 2000;

  /** Without a limit for each queue, Classic would fill its memory with caches and block. */
  private static Broker small() throws IOException {
    return Matrix.broker()
        .with("persistent", true)
        .with("memory", 12_000_000)
        .with("queue-memory", 1_000_000);
  }

  private List<Integer> take(Broker broker, String destination, int count) throws JMSException {
    boolean topic = destination.startsWith("topic:");
    try (Connection connection = clients.connect(broker.nativeUrl(), topic ? "durable" : null)) {
      Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
      Destination from = Clients.destination(session, destination);
      return drain(
          session,
          topic ? session.createDurableSubscriber((Topic) from, "d") : session.createConsumer(from),
          count);
    }
  }

  private void build(Broker broker) throws JMSException {
    Session durable = clients.session(broker.nativeUrl(), "durable");
    durable.createDurableSubscriber(durable.createTopic("news"), "d").close();
    Connection clerk = clients.connect(broker.nativeUrl(), "clerk");
    fill(
        clerk,
        "queue://jobs,topic://news",
        COUNT,
        4000,
        PERSISTENT,
        urgentIf(BacklogRestartIT::isLate));
    fill(
        clerk,
        "queue://tenants",
        COUNT,
        4000,
        PERSISTENT,
        (message, number) -> message.setStringProperty("tenant", isLate(number) ? "B" : "A"));
    clients.close();
  }

  private void assertSorted(Broker broker, int slack) throws JMSException {
    assertOvertook(take(broker, "queue://jobs", COUNT), COUNT, BacklogRestartIT::isLate, slack);
    assertOvertook(take(broker, "topic://news", COUNT), COUNT, BacklogRestartIT::isLate, slack);
    assertOvertook(
        take(broker, "queue://tenants", COUNT), COUNT, BacklogRestartIT::isLate, 11 + slack);
  }

  @Test
  void afterAKillTheImportantMessagesStillGoFirst() throws Exception {
    Broker broker = start(small().withPolicy(POLICY));
    build(broker);
    fill(
        clients.connect(broker.nativeUrl(), "clerk"),
        "queue://orders",
        500,
        4000,
        PERSISTENT,
        (message, number) -> {});
    fill(
        clients.connect(broker.nativeUrl(), "boss"),
        "queue://orders",
        3,
        10,
        PERSISTENT,
        (message, number) -> {});
    broker.jvm().close();
    clients.abandon();

    assertSorted(broker.start(), 1);
    assertThat(take(broker, "queue://orders", 503))
        .isEqualTo(Stream.concat(numbers(3).stream(), numbers(500).stream()).toList());
  }

  @Test
  void aPolicyAddedToABacklogSortsIt() throws Exception {
    Broker broker = start(small().withPolicy("policies: []"));
    build(broker);

    broker.reload(POLICY);

    assertSorted(broker, 1);
  }

  @Test
  void aPolicyAddedDuringATransactionKeepsItsGroupInOrder() throws Exception {
    Broker broker = start(small().withPolicy("policies: []"));
    Connection clerk = clients.connect(broker.nativeUrl(), "clerk");
    fill(clerk, "queue://jobs", 2 * COUNT, 4000, PERSISTENT, (message, number) -> {});
    Session open = clerk.createSession(true, Session.SESSION_TRANSACTED);

    send(
        open,
        "queue://jobs",
        2,
        10,
        PERSISTENT,
        (message, number) -> {
          message.setStringProperty("JMSXGroupID", "convoy");
          message.setBooleanProperty("urgent", number == 1);
          if (number == 1) {
            open.createTemporaryQueue().delete(); // The broker has the first when this returns.
            assertThatNoException().isThrownBy(() -> broker.reload(POLICY));
          }
        });
    open.commit();

    List<Integer> received = take(broker, "queue://jobs", 2 * COUNT + 2);
    assertThat(received)
        .isEqualTo(Stream.concat(numbers(2 * COUNT).stream(), numbers(2).stream()).toList());
  }

  /** The reader of the pages skips the first, and a later one of its group comes out meanwhile. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void aTransactionThatOutlastsTheBacklogKeepsItsGroupInOrder() throws Exception {
    Broker broker = start(small().withPolicy(POLICY));
    Connection clerk = clients.connect(broker.nativeUrl(), "clerk");
    fill(clerk, "queue://jobs", 2 * COUNT, 4000, PERSISTENT, (message, number) -> {});
    Session open = clerk.createSession(true, Session.SESSION_TRANSACTED);
    Traffic.Touch grouped = (message, number) -> message.setStringProperty("JMSXGroupID", "convoy");

    send(
        open,
        "queue://jobs",
        2,
        10,
        PERSISTENT,
        (message, number) -> {
          grouped.apply(message, number);
          message.setBooleanProperty("urgent", number == 1);
          if (number == 1) {
            open.createTemporaryQueue().delete(); // The broker has the first when this returns.
            fill(clerk, "queue://jobs", 1, 10, PERSISTENT, grouped);
            take(broker, "queue://jobs", 2 * COUNT + 1);
          }
        });
    Session console = clients.session(broker.nativeUrl(), null);
    ArtemisConsole.call(console, "queue.jobs", "pause"); // Or the reader may be in time by luck.
    open.commit();
    ArtemisConsole.call(console, "queue.jobs", "resume");

    assertThat(take(broker, "queue://jobs", 2)).containsExactly(0, 1);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aPolicyAddedWhileAPageIsUnwrittenKeepsItsGroupInOrder() throws Exception {
    Broker broker = start(small().with("pages-late", true).withPolicy("policies: []"));
    Session session = clients.session(broker.nativeUrl(), "clerk");
    send(session, "queue://jobs", 2 * COUNT, 4000, NON_PERSISTENT);

    send(
        session,
        "queue://jobs",
        2,
        10,
        NON_PERSISTENT,
        (message, number) -> {
          message.setStringProperty("JMSXGroupID", "convoy");
          message.setBooleanProperty("urgent", number == 1);
          if (number == 1) {
            await().until(() -> broker.count("jobs") == 2 * COUNT + 1);
            assertThatNoException().isThrownBy(() -> broker.reload(POLICY));
          }
        });
    session.close();

    List<Integer> received = take(broker, "queue://jobs", 2 * COUNT + 2);
    assertThat(received)
        .isEqualTo(Stream.concat(numbers(2 * COUNT).stream(), numbers(2).stream()).toList());
  }

  /** Each queue routes to the other under its own monitor, just when both must be sorted anew. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void queuesThatMoveMessagesToEachOtherOutlastEdits() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(POLICY));
    send(clients.session(broker.nativeUrl(), null), "queue://ping,queue://pong", 500);
    AtomicBoolean edited = new AtomicBoolean();
    List<FutureTask<?>> operators = new ArrayList<>();
    for (List<String> way : List.of(List.of("ping", "pong"), List.of("pong", "ping"))) {
      Session console = clients.session(broker.nativeUrl(), null);
      FutureTask<?> operator =
          new FutureTask<>(
              () -> {
                while (!edited.get()) {
                  ArtemisConsole.call(
                      console, "queue." + way.get(0), "moveMessages", 1, "", way.get(1), false);
                }
                return null;
              });
      operators.add(operator);
      Threads.start("operator", operator::run);
    }

    for (int level = 5; level <= 9; level++) {
      broker.reload("policies: [{when: {selector: urgent}, importance: %d}]".formatted(level));
    }
    edited.set(true);

    for (FutureTask<?> operator : operators) {
      operator.get();
    }
    await()
        .untilAsserted(
            () -> assertThat(broker.count("ping") + broker.count("pong")).isEqualTo(1000));
  }

  /** The store has it, but the topic tells no subscription of it. */
  @Test
  @Tag(Matrix.CLASSIC)
  void aMessageThatExpiresBeforeItsCommitStrandsNoOther() throws Exception {
    Broker broker = start(small().withPolicy(POLICY));
    Session durable = clients.session(broker.nativeUrl(), "durable");
    Topic news = durable.createTopic("news");
    durable.createDurableSubscriber(news, "d").close();
    clients.close();
    Connection clerk = clients.connect(broker.nativeUrl(), "clerk");
    Session subscriber =
        clients
            .connect(broker.nativeUrl() + "?jms.prefetchPolicy.all=1", "durable")
            .createSession(true, Session.SESSION_TRANSACTED);
    MessageConsumer consumer = subscriber.createDurableSubscriber(news, "d");
    fill(clerk, "topic://news", COUNT, 8000, PERSISTENT, (message, number) -> {});

    Session late = clerk.createSession(true, Session.SESSION_TRANSACTED);
    send(
        late,
        "topic://news",
        5,
        10,
        PERSISTENT,
        (message, number) -> message.setJMSExpiration(300));
    long expired = System.currentTimeMillis() + 400;
    await().until(() -> System.currentTimeMillis() > expired);
    late.commit();
    fill(clerk, "topic://news", 10, 8000, PERSISTENT, (message, number) -> {});

    assertThat(drain(subscriber, consumer, COUNT + 10))
        .isEqualTo(Stream.concat(numbers(COUNT).stream(), numbers(10).stream()).toList());
    fill(clerk, "topic://news", 3, 10, PERSISTENT, (message, number) -> {});
    assertThat(drain(subscriber, consumer, 3)).isEqualTo(numbers(3));
  }

  @Test
  void withThePolicyGoneTheOrderOfArrivalReturns() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(POLICY));
    build(broker);

    broker.reload("mode: off");

    assertThat(take(broker, "queue://tenants", COUNT))
        .containsExactlyInAnyOrderElementsOf(numbers(COUNT));
    assertThat(
            take(broker, "queue://jobs", COUNT).stream().filter(number -> !isLate(number)).toList())
        .hasSize(COUNT - 10)
        .isSorted();
  }

  @Test
  void theStockBrokerReadsWhatIsLeftWholeAndRepeatsNothing() throws Exception {
    Broker broker = start(small().withPolicy(POLICY));
    Session other = clients.session(broker.nativeUrl(), "other");
    other
        .createDurableSubscriber(other.createTopic("news"), "keeps the messages in the store")
        .close();
    build(broker);
    List<String> places = List.of("queue://jobs", "topic://news", "queue://tenants");
    Map<String, List<Integer>> received = new HashMap<>();
    for (String place : places) {
      received.put(place, new ArrayList<>(take(broker, place, 1000)));
    }
    assertThat(broker.jvm().awaitExit()).isZero();

    broker.withoutAgent().start();

    for (String place : places) {
      received.get(place).addAll(take(broker, place, COUNT - 1000));
      assertThat(received.get(place).stream().sorted().toList())
          .as(place)
          .isEqualTo(numbers(COUNT));
    }
    await().until(() -> broker.count("jobs") + broker.count("tenants") == 0);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aTransactionThatWasPreparedBeforeARestartReachesASortedSubscription() throws Exception {
    Broker broker =
        start(small().withPolicy(POLICY + "  - {when: {topic: news}, limit: {rate: 50/s}}"));
    Session durable = clients.session(broker.url(), "durable");
    durable.createDurableSubscriber(durable.createTopic("news"), "d").close();
    send(durable, "topic://news", 40, 10, PERSISTENT);
    XATransactionId id = new XATransactionId();
    id.setGlobalTransactionId(new byte[] {1});
    id.setBranchQualifier(new byte[] {1});
    XASession prepared = xaSession(broker);
    prepared.getXAResource().start(id, XAResource.TMNOFLAGS);
    send(prepared, "topic://news", 1, 10, PERSISTENT);
    prepared.getXAResource().end(id, XAResource.TMSUCCESS);
    prepared.getXAResource().prepare(id);
    broker.jvm().close();
    clients.abandon();
    durable = clients.session(broker.start().url(), "durable");
    Inbox inbox = Inbox.of(durable.createDurableSubscriber(durable.createTopic("news"), "d"));
    inbox.awaitAtLeast(2);

    xaSession(broker).getXAResource().commit(id, false);

    assertThat(inbox.awaitAtLeast(41))
        .isEqualTo(Stream.concat(numbers(40).stream(), Stream.of(0)).toList());
  }

  private XASession xaSession(Broker broker) throws JMSException {
    return clients
        .adopt(new ActiveMQXAConnectionFactory(broker.url()).createXAConnection())
        .createXASession();
  }

  @ParameterizedTest(name = "delivery mode {0}")
  @ValueSource(ints = {DeliveryMode.NON_PERSISTENT, PERSISTENT})
  void moreUrgentMessagesThanTheHeapHoldsStayInOrder(int mode) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", 8_000_000)
                .withHeap("80m") // On Java 25 a stock Artemis all but fills 64 MB with this.
                .withPolicy(POLICY));
    int count = 9000;
    fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://jobs",
        count,
        10_000,
        mode,
        urgentIf(number -> number >= 500));

    List<Integer> received = take(broker, "queue://jobs", count);

    assertThat(received.get(0)).isEqualTo(500);
    assertOvertook(received, count, number -> number >= 500, 501);
  }

  /** Ten messages in the second half of a backlog. */
  private static boolean isLate(int number) {
    return number > COUNT / 2 && number % 100 == 99;
  }

  /** It reads its store just when that holds a transaction of which it has not been told. */
  @Test
  void aSubscriberThatReturnsDuringACommitGetsEachMessageOnce() throws Exception {
    Broker broker = start(Matrix.broker().with("persistent", true).withPolicy(POLICY));
    Session before = clients.session(broker.nativeUrl(), "durable");
    before.createDurableSubscriber(before.createTopic("news"), "d").close();
    clients.close();
    broker.jvm().awaitExit();
    Session returning = clients.session(broker.start().nativeUrl(), "durable");
    // Each of them makes the telling last longer.
    List<MessageConsumer> watchers = new ArrayList<>();
    for (int i = 0; i < 10; i++) {
      watchers.add(clients.consumer(broker.nativeUrl(), null, "topic://news"));
    }
    Session sending =
        clients.connect(broker.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
    Traffic.send(sending, "topic://news", 3000, 100, DeliveryMode.PERSISTENT);

    Thread committing = Threads.start("commit", sending::commit);
    Traffic.next(watchers.get(0));
    Inbox inbox = Inbox.of(returning.createDurableSubscriber(returning.createTopic("news"), "d"));

    committing.join();
    inbox.awaitAll(3000);
    assertThat(broker.jvm().output()).noneMatch(line -> line.contains("duplicate"));
  }
}
