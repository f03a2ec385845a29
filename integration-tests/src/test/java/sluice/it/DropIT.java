package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQBytesMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.command.SessionId;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.ArtemisConsole;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;

/** {@code max-delay}, {@code max-backlog} and {@code replace} in a broker. */
class DropIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {destination: late.>}, max-delay: 300 ms}
        - {when: {destination: discarded.>}, max-delay: 300 ms, on-drop: discard}
        - {when: {destination: patient.>}, max-delay: 5 s}
        - {when: {destination: picked.>, selector: "kind = 'stale'"}, max-delay: 200 ms, on-drop: discard}
        - {when: {destination: short.>}, max-backlog: 10, on-drop: discard}
        - {when: {destination: light.>}, max-backlog: 55 KB, on-drop: discard}
        - {when: {destination: keyed.>}, replace: {by: vehicle}}
        - {when: {destination: keyed.sorted.>, selector: urgent}, importance: high}
        - {when: {destination: keyed.fair.>}, fair: {by: tenant}}
        - {when: {destination: sources.>}, replace: per-publisher}
        - {when: {destination: personal.>, client-id: far*}, max-backlog: 1, on-drop: discard}
        - {when: {destination: paced.>, client-id: far*}, replace: {by: vehicle}}
        - {when: {destination: paced.>, client-id: far*}, limit: {rate: 40/s}}
      """;
  private static final String DEAD_LETTERS = "ActiveMQ.DLQ";

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker().with("persistent", true).with("dead-letters", true).withPolicy(POLICY));
  }

  private Session session(String user) throws JMSException {
    return clients.session(broker.nativeUrl(), user);
  }

  /** A count can be passed on the way to another, so it must last a little. */
  static void awaitCount(Broker broker, String queue, long count) {
    await()
        .during(150, MILLISECONDS)
        .pollInterval(20, MILLISECONDS)
        .atMost(40, SECONDS)
        .untilAsserted(() -> assertThat(broker.count(queue)).as(queue).isEqualTo(count));
  }

  private List<Integer> drain(String queue) throws Exception {
    long waiting = broker.count(queue);
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, "queue://" + queue);
    List<Integer> received = new ArrayList<>();
    while (received.size() < waiting) {
      Message message = consumer.receive(Traffic.PATIENCE_MILLIS);
      if (message == null) {
        throw new AssertionError(
            "of %d only %s came, and the broker now counts %d; %s"
                .formatted(waiting, received, broker.count(queue), broker.sluiceLines()));
      }
      received.add(numberOf(message));
    }
    awaitCount(broker, queue, 0);
    return received;
  }

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  private static Traffic.Touch vehicles(String letters) {
    return (message, number) -> {
      if (letters.charAt(number) != '-') {
        message.setStringProperty("vehicle", letters.substring(number, number + 1));
      }
    };
  }

  @ParameterizedTest
  @CsvSource({"late, 600", "discarded, 0"})
  void anOverdueMessageTakesTheExpiryPathUnlessItIsDiscarded(String prefix, int deadLetters)
      throws Exception {
    String queue = unique(prefix);
    broker.purge(DEAD_LETTERS);
    Backlogs.fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://" + queue,
        600,
        100,
        PERSISTENT,
        (message, number) -> {});

    awaitCount(broker, queue, 0);
    awaitCount(broker, DEAD_LETTERS, deadLetters);
    assertThat(drain(DEAD_LETTERS)).containsExactlyInAnyOrderElementsOf(range(0, deadLetters));
  }

  @Test
  void onlyTheMessagesThatThePolicyPicksAreDropped() throws Exception {
    String queue = unique("picked");
    Backlogs.fill(
        clients.connect(broker.nativeUrl(), null),
        "queue://" + queue,
        900,
        100,
        PERSISTENT,
        (message, number) -> message.setStringProperty("kind", number % 3 == 0 ? "kept" : "stale"));

    awaitCount(broker, queue, 300);
    assertThat(drain(queue))
        .isEqualTo(IntStream.range(0, 300).mapToObj(third -> third * 3).toList());
  }

  @ParameterizedTest
  @CsvSource({"short, 1, 100, 10", "short, 2, 100, 10", "light, 2, 10000, 5"})
  void aBacklogKeepsItsNewest(String prefix, int deliveryMode, int bytes, int kept)
      throws Exception {
    String queue = unique(prefix);
    send(session(null), "queue://" + queue, 300, bytes, deliveryMode);

    awaitCount(broker, queue, kept);
    assertThat(drain(queue)).isEqualTo(range(300 - kept, 300));
  }

  @ParameterizedTest
  @ValueSource(strings = {"keyed", "keyed.sorted", "keyed.fair"})
  void theNewestOfEachKeyTakesThePlaceOfTheFirst(String prefix) throws Exception {
    String queue = unique(prefix);
    send(session(null), "queue://" + queue, 9, 100, PERSISTENT, vehicles("ab-c-baba"));

    awaitCount(broker, queue, 5);
    assertThat(drain(queue)).containsExactly(8, 7, 2, 3, 4);
  }

  @Test
  void aGroupsMessagesAndOnesThatCameBackAreNotReplaced() throws Exception {
    String queue = unique("keyed");
    Session producer = session(null);
    send(producer, "queue://" + queue, 1, 100, PERSISTENT, vehicles("a"));
    try (Connection brief = clients.connect(broker.nativeUrl(), null)) {
      Session transacted = brief.createSession(true, Session.SESSION_TRANSACTED);
      next(transacted.createConsumer(transacted.createQueue(queue)));
    }
    send(
        producer,
        "queue://" + queue,
        5,
        100,
        PERSISTENT,
        (message, number) -> {
          vehicles("bbaaa").apply(message, number);
          if (number < 2) {
            message.setStringProperty("JMSXGroupID", "convoy");
          }
        });

    awaitCount(broker, queue, 4);
    assertThat(drain(queue)).containsExactly(0, 0, 1, 4);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aQueueThatIsToldToKeepItsMessagesIsNoLongerSweptOrSorted() throws Exception {
    String queue = unique("keyed.sorted");
    String witness = unique("keyed");
    Session session = session(null);
    send(session, "queue://" + queue, 1, 100, PERSISTENT, vehicles("a"));
    broker.purge(queue);
    ArtemisConsole.updateQueue(session, queue, "\"non-destructive\": true");

    send(
        session,
        "queue://" + queue + ",queue://" + witness,
        4,
        100,
        PERSISTENT,
        (message, number) -> {
          vehicles("aaab").apply(message, number);
          message.setBooleanProperty("urgent", number == 3);
        });

    awaitCount(broker, witness, 2);
    assertThat(Traffic.receive(session.createConsumer(session.createQueue(queue)), 4))
        .containsExactly(0, 1, 2, 3);
  }

  @Test
  void eachPublisherReplacesOnlyItsOwn() throws Exception {
    String queue = unique("sources");
    send(session("drone-1"), "queue://" + queue, 30);
    send(session("drone-2"), "queue://" + queue, 20);

    awaitCount(broker, queue, 2);
    assertThat(drain(queue)).containsExactly(29, 19);
  }

  @Test
  @Tag(Matrix.SLOW)
  void publishersBehindOneBridgeAreToldApart() throws Exception {
    String topic = "topic://orders.a";
    Broker far =
        start(
            Matrix.broker()
                .withPolicy(
                    "policies: [{when: {topic: orders.a}, replace: per-publisher, limit: {rate: 2/s}}]"));
    Broker near = start(Matrix.broker().withoutAgent().with("bridge-to", far.url()));
    Inbox inbox = Inbox.of(clients.session(far.nativeUrl(), null), topic);
    Session first = clients.session(near.nativeUrl(), "drone-1");
    Session second = clients.session(near.nativeUrl(), "drone-2");
    await("the bridge has learned of the subscriber")
        .until(
            () -> {
              send(first, topic, 1);
              return inbox.size() > 0;
            });

    send(first, topic, 100);
    send(second, topic, 50);

    await().atMost(20, SECONDS).until(() -> inbox.numbers().containsAll(List.of(99, 49)));
    assertThat(inbox.size()).isLessThan(50);
  }

  @Test
  void aRuleThatPicksAConsumerLeavesAQueueAlone() throws Exception {
    String queue = unique("personal");
    String witness = unique("late");
    Connection stopped = clients.connect(broker.nativeUrl(), "far-worker");
    stopped.stop();
    Session session = stopped.createSession(false, Session.AUTO_ACKNOWLEDGE);
    Inbox inbox = Inbox.of(session, "queue://" + queue);
    send(session(null), "queue://" + queue + ",queue://" + witness, 1500);

    awaitCount(broker, witness, 0);
    stopped.start();
    inbox.awaitAll(1500);
  }

  @ParameterizedTest
  @CsvSource({"false, 1", "true, 1", "true, 2"})
  void aSlowSubscriberGetsTheNewestOfEachKeyAndTheOthersGetAll(boolean durable, int deliveryMode)
      throws Exception {
    String topic = unique("paced");
    Inbox near = Inbox.of(session(null), "topic://" + topic);
    Session session = session(unique("far"));
    Inbox far =
        Inbox.of(
            durable
                ? session.createDurableSubscriber(session.createTopic(topic), "d")
                : session.createConsumer(session.createTopic(topic)));
    Backlogs.fill(
        clients.connect(broker.nativeUrl(), null),
        "topic://" + topic,
        2000,
        100,
        deliveryMode,
        (message, number) -> message.setIntProperty("vehicle", number % 4));

    near.awaitAll(2000);
    await().atMost(30, SECONDS).until(() -> far.numbers().containsAll(range(1996, 2000)));
    assertThat(far.numbers()).hasSizeLessThan(1000).doesNotHaveDuplicates();
    for (int vehicle : range(0, 4)) {
      assertThat(far.numbers().stream().filter(number -> number % 4 == vehicle).toList())
          .isSorted();
    }
  }

  @Test
  void anOfflineSubscribersCopyAloneIsDropped() throws Exception {
    String topic = unique("personal");
    String witness = unique("late");
    for (String user : List.of("far-away", "near-by")) {
      try (Connection brief = clients.connect(broker.nativeUrl(), user)) {
        Session session = brief.createSession(false, Session.AUTO_ACKNOWLEDGE);
        session.createDurableSubscriber(session.createTopic(topic), "d");
      }
    }
    send(session(null), "topic://" + topic + ",queue://" + witness, 100, 100, PERSISTENT);
    awaitCount(broker, witness, 0);

    Session far = session("far-away");
    assertThat(numberOf(next(far.createDurableSubscriber(far.createTopic(topic), "d"))))
        .isEqualTo(99);
    Session near = session("near-by");
    Inbox.of(near.createDurableSubscriber(near.createTopic(topic), "d")).awaitAll(100);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theProducersClockDoesNotCount(boolean stamps) throws Exception {
    String queue = unique("patient");
    ActiveMQConnection connection = (ActiveMQConnection) clients.connect(broker.url(), null);
    ProducerId producer =
        new ProducerId(new SessionId(connection.getConnectionInfo().getConnectionId(), 1), 1);
    connection
        .createSession(false, Session.AUTO_ACKNOWLEDGE)
        .createProducer(new ActiveMQQueue(queue));
    for (int number = 0; number < 50; number++) {
      // A JMS send would set the timestamp itself.
      ActiveMQBytesMessage message = new ActiveMQBytesMessage();
      message.writeBytes(Traffic.body(number, 100));
      message.setTimestamp(stamps ? System.currentTimeMillis() - 120_000 : 0);
      message.setDestination(new ActiveMQQueue(queue));
      message.setProducerId(producer);
      message.setMessageId(new MessageId(producer, number + 1));
      message.storeContent();
      connection.syncSendPacket(message);
    }

    MessageConsumer consumer = clients.consumer(broker.url(), null, "queue://" + queue);
    assertThat(next(consumer).getJMSTimestamp()).isLessThan(System.currentTimeMillis() - 100_000);
    assertThat(receive(consumer, 49)).isEqualTo(range(1, 50));
  }

  @Test
  void aTransactionsMessagesCountFromItsCommit() throws Exception {
    String queue = unique("late");
    String witness = unique("late");
    Inbox inbox = Inbox.of(session(null), "queue://" + queue);
    Session transacted =
        clients.connect(broker.nativeUrl(), null).createSession(true, Session.SESSION_TRANSACTED);
    Session other = session(null);
    send(transacted, "queue://" + queue, 1);
    send(other, "queue://" + queue + ",queue://" + witness, 1);
    awaitCount(broker, witness, 0);
    int before = inbox.size();
    transacted.commit();

    assertThat(inbox.awaitAtLeast(before + 1)).containsOnly(0);
  }

  @Test
  void aRuleFromAReloadSparesWhatWaitsAndOneFromAConditionDoesNot() throws Exception {
    String conditional =
        """
        conditions: {busy: {metric: backlog, above: 100}}
        policies:
          - {name: when busy, when: {queue: tracked, condition: busy}, max-backlog: 5, on-drop: discard}
          - {when: {queue: tracked}, limit: {rate: 1/h}}
        """;
    Broker own = start(Matrix.broker().withPolicy(conditional));
    Session session = clients.session(own.nativeUrl(), null);
    send(session, "queue://spared", 50);
    own.reload(conditional + "  - {name: added, when: {queue: spared}, max-delay: 100 ms}");
    send(session, "queue://spared", 20);
    awaitCount(own, "spared", 50);
    Inbox.of(clients.session(own.nativeUrl(), null), "queue://spared").awaitAll(50);

    Inbox.of(clients.session(own.nativeUrl(), null), "queue://tracked");
    send(session, "queue://tracked", 200);
    awaitCount(own, "tracked", 5);
    clients.close();
    assertThat(own.summaryOf("added")).contains("20 messages dropped");
  }

  @Test
  void aRestartBringsNoDroppedMessageBackAndSweepsWhatIsStored() throws Exception {
    String policy =
        "policies: [{when: {destination: stored.>}, max-backlog: %d, on-drop: discard}, {when: {queue: witness}, max-delay: 1 s}]";
    Broker own =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("memory", Matrix.kind().isArtemis() ? 2_000_000 : 8_000_000)
                .with("queue-memory", 2_000_000)
                .withPolicy(policy.formatted(700)));
    try (Connection brief = clients.connect(own.nativeUrl(), "away")) {
      Session session = brief.createSession(false, Session.AUTO_ACKNOWLEDGE);
      session.createDurableSubscriber(session.createTopic("stored.news"), "d");
    }
    Backlogs.fill(
        clients.connect(own.nativeUrl(), null),
        "topic://stored.news,queue://stored.jobs",
        1000,
        5000,
        PERSISTENT,
        (message, number) -> {});
    awaitCount(own, "stored.jobs", 700);
    clients.close();
    own.jvm().awaitExit();

    Files.writeString(own.policyFile(), policy.formatted(100));
    own.start();
    awaitCount(own, "stored.jobs", 100);
    send(clients.session(own.nativeUrl(), null), "queue://witness", 1);
    awaitCount(own, "witness", 0);
    clients.close();
    own.jvm().awaitExit();

    own.withoutAgent().start();
    assertThat(own.count("stored.jobs")).isEqualTo(100);
    assertThat(receive(clients.consumer(own.nativeUrl(), null, "queue://stored.jobs"), 100))
        .isEqualTo(range(900, 1000));
    Session back = clients.session(own.nativeUrl(), "away");
    assertThat(receive(back.createDurableSubscriber(back.createTopic("stored.news"), "d"), 100))
        .isEqualTo(range(900, 1000));
  }

  @Test
  @Tag(Matrix.SLOW)
  void anOfflineSubscribersExemptionHoldsAfterARestart() throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy(
                    """
      policies:
        - {when: {destination: [news, witness]}, max-delay: 200 ms}
        - {when: {topic: news, client-id: archive}, max-delay: 0}
      """));
    Session archive = clients.session(own.nativeUrl(), "archive");
    archive.createDurableSubscriber(archive.createTopic("news"), "d");
    clients.close();
    own.jvm().awaitExit();

    send(
        clients.session(own.start().nativeUrl(), null),
        "topic://news,queue://witness",
        20,
        100,
        PERSISTENT);
    awaitCount(own, "witness", 0);
    Session back = clients.session(own.nativeUrl(), "archive");
    Inbox.of(back.createDurableSubscriber(back.createTopic("news"), "d")).awaitAll(20);
  }

  /** {@code perf} has this with a longer delay. The traffic is five times the broker's memory. */
  @ParameterizedTest(name = "offline: {0}")
  @ValueSource(booleans = {true, false})
  @Tag(Matrix.SLOW)
  void aStuckSubscribersBacklogIsSweptAndTheOthersCarryOn(boolean offline) throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .with("memory", 4_000_000)
                .with("block", true)
                .withPolicy(
                    "policies: [{name: stale, when: {topic: feed, client-id: stuck}, max-delay: 300 ms}]"));
    try (ThinLink link = ThinLink.unlimited(own.port("tcp"))) {
      Connection stuck =
          clients.connect(
              own.nativeUrl(link.port()) + (Matrix.kind().isArtemis() ? "?callTimeout=3000" : ""),
              "stuck");
      Session session = stuck.createSession(false, Session.AUTO_ACKNOWLEDGE);
      if (offline) {
        session.createDurableSubscriber(session.createTopic("feed"), "d");
        stuck.close();
      } else {
        session.createConsumer(session.createTopic("feed"));
        link.freeze();
      }
      Inbox healthy = Inbox.of(clients.session(own.nativeUrl(), null), "topic://feed");

      send(clients.session(own.nativeUrl(), null), "topic://feed", 2000, 10_000, NON_PERSISTENT);

      healthy.awaitAll(2000);
      await().atMost(30, SECONDS).until(() -> own.memoryInUse() < 2_000_000);
    }
    clients.close();
    assertThat(own.summaryOf("stale")).containsPattern(" [12]\\d{3} messages dropped");
  }
}
