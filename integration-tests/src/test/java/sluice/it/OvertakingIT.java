package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.assertOvertook;
import static sluice.it.support.Backlogs.chosenFirst;
import static sluice.it.support.Backlogs.drain;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntPredicate;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * Order inside one queue or subscription, on a broker with so little memory that most of a backlog
 * is on disk.
 */
class OvertakingIT extends BrokerTest {
  private static final String POLICY =
      """
      types:
        picture: {destination: jobs.>, selector: "kind = 'image'"}
      policies:
        - {when: {destination: jobs.>, selector: urgent}, importance: high}
        - {when: {destination: jobs.>, selector: idle}, importance: low}
        - {when: {type: picture}, importance: high}
        - {when: {destination: jobs.>, operation: publish, user: boss}, importance: critical}
        - {when: {destination: shifted.>, user: boss}, modifiers: {match: 1}}
        - {when: {destination: own.>, user: medic, selector: urgent}, importance: high}
        - {when: {topic: VirtualTopic.>, selector: urgent}, importance: high}
        - {when: {destination: mixed.*.alerts}, importance: high}
        - {when: {queue: ranked.>}, importance: jms-priority}
        - {when: {queue: tenants.>}, fair: {by: tenant}}
        - {when: {user: waiting}, window: {patience: 1 h}}
        - {when: {user: drain-*}, window: off}
      """;
  private static final int COUNT = 2000;
  private static final int BYTES = 5000;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker().with("persistent", true).with("memory", 6_000_000).withPolicy(POLICY));
  }

  private Connection connect(String user) throws JMSException {
    return clients.connect(broker.nativeUrl(), user);
  }

  private List<Integer> takeAll(String destination, int count) throws JMSException {
    Session session = connect(unique("drain-")).createSession(true, Session.SESSION_TRANSACTED);
    try (MessageConsumer consumer =
        session.createConsumer(Clients.destination(session, destination))) {
      return drain(session, consumer, count);
    }
  }

  @ParameterizedTest(name = "delivery mode {0}")
  @ValueSource(ints = {NON_PERSISTENT, PERSISTENT})
  void inAQueueUrgentMessagesGoFirstAndIdleOnesLast(int mode) throws Exception {
    String name = unique("jobs");
    fill(
        connect(null),
        "queue://" + name,
        COUNT,
        BYTES,
        mode,
        (message, number) -> {
          urgentIf(OvertakingIT::isLate).apply(message, number);
          message.setBooleanProperty("idle", number < 20);
        });
    // Artemis can answer a commit before what went around its pages has joined the queue.
    await().untilAsserted(() -> assertThat(broker.count(name)).isEqualTo(COUNT));

    List<Integer> received = takeAll("queue://" + name, COUNT);

    assertThat(received.subList(0, 10))
        .isEqualTo(chosenFirst(COUNT, OvertakingIT::isLate).subList(0, 10));
    assertThat(received.stream().filter(number -> number < 20).toList()).isEqualTo(numbers(20));
    assertThat(received.indexOf(0)).as("the place of the first idle message").isGreaterThan(100);
    assertThat(received.stream().filter(number -> number >= 20).toList())
        .isEqualTo(
            chosenFirst(COUNT, OvertakingIT::isLate).stream()
                .filter(number -> number >= 20)
                .toList());
    await().untilAsserted(() -> assertThat(broker.count(name)).isZero());
    await().untilAsserted(() -> assertThat(broker.memoryInUse()).isLessThan(100_000));
  }

  @ParameterizedTest(name = "durable {0}, delivery mode {1}")
  @CsvSource({"false, 1", "false, 2", "true, 1", "true, 2"})
  void inASubscriptionUrgentMessagesPassAllButWhatIsInFlight(boolean durable, int mode)
      throws Exception {
    Session session = connect("waiting").createSession(false, Session.AUTO_ACKNOWLEDGE);
    Topic topic = session.createTopic(unique("jobs"));
    MessageConsumer consumer =
        durable ? session.createDurableSubscriber(topic, "d") : session.createConsumer(topic);
    fill(
        connect(null),
        "topic://" + topic.getTopicName(),
        COUNT,
        BYTES,
        mode,
        urgentIf(OvertakingIT::isLate));

    assertOvertook(receive(consumer, COUNT), COUNT, OvertakingIT::isLate, 3);

    consumer.close();
    if (durable) {
      session.unsubscribe("d");
    }
    await().untilAsserted(() -> assertThat(broker.memoryInUse()).isLessThan(100_000));
  }

  @Test
  void aDurableSubscriberThatComesBackGetsWhatItLeftAndThenTheUrgentOnes() throws Exception {
    Session session = connect("waiting").createSession(false, Session.AUTO_ACKNOWLEDGE);
    Topic topic = session.createTopic(unique("jobs"));
    MessageConsumer first = session.createDurableSubscriber(topic, "d");
    fill(
        connect(null),
        "topic://" + topic.getTopicName(),
        COUNT,
        BYTES,
        PERSISTENT,
        urgentIf(OvertakingIT::isLate));
    List<Integer> received = new ArrayList<>(receive(first, 1));
    first.close();

    MessageConsumer second = session.createDurableSubscriber(topic, "d");
    received.addAll(receive(second, COUNT - 1));

    assertOvertook(received, COUNT, OvertakingIT::isLate, 4);
    second.close();
    session.unsubscribe("d");
  }

  @Test
  void anUrgentMessageMayExpireWhileTheBacklogIsOnDisk() throws Exception {
    String topic = "topic://" + unique("jobs");
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), "waiting", topic);
    Connection producer = connect(null);
    fill(producer, topic, COUNT, BYTES, NON_PERSISTENT, (message, number) -> {});
    Session session = producer.createSession(false, Session.AUTO_ACKNOWLEDGE);
    // The first takes the place that the window keeps for an important message.
    send(
        session,
        topic,
        2,
        10,
        NON_PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", true);
          message.setJMSExpiration(100);
        });
    long expired = System.currentTimeMillis() + 150;
    await().until(() -> System.currentTimeMillis() > expired);

    assertThat(receive(consumer, COUNT)).isEqualTo(numbers(COUNT));
    assertThat(clients.failures()).isEmpty();
  }

  @Test
  void aPolicyForOneSubscriberLeavesTheOthersInOrder() throws Exception {
    String topic = "topic://" + unique("own");
    Connection medic = connect("medic");
    medic.stop();
    Session session = medic.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageConsumer sorted = session.createConsumer(Clients.destination(session, topic));
    MessageConsumer plain = clients.consumer(broker.nativeUrl(), "clerk", topic);
    fill(connect(null), topic, 3000, 10, NON_PERSISTENT, urgentIf(number -> number == 2999));
    medic.start();

    assertThat(receive(sorted, 3000).indexOf(2999)).isLessThan(2000);
    assertThat(receive(plain, 3000)).isEqualTo(numbers(3000));
  }

  @Test
  void aWildcardSubscribersImportantTopicPassesItsBulk() throws Exception {
    String stem = "topic://mixed." + unique("").substring(1);
    MessageConsumer consumer = clients.consumer(broker.url(), "waiting", stem + ".*");
    Session producer = clients.session(broker.url(), null);
    send(producer, stem + ".bulk", 200);
    send(producer, stem + ".alerts", 1, 50, NON_PERSISTENT);

    List<String> topics = new ArrayList<>();
    for (int i = 0; i < 201; i++) {
      topics.add(next(consumer).getJMSDestination().toString().replaceAll(".*\\.", ""));
    }
    assertThat(topics.indexOf("alerts")).isBetween(0, 3);
  }

  @Test
  void aVirtualTopicsPolicyOrdersItsConsumersQueue() throws Exception {
    String topic = unique("VirtualTopic");
    MessageConsumer consumer =
        clients.consumer(broker.url(), "waiting", "queue://Consumer.a." + topic);
    send(
        clients.session(broker.url(), null),
        "topic://" + topic,
        500,
        10,
        NON_PERSISTENT,
        urgentIf(number -> number == 499));

    assertOvertook(receive(consumer, 500), 500, number -> number == 499, 4);
  }

  @Test
  void aVirtualTopicsPolicyOrdersWhatCameBeforeTheFirstConsumer() throws Exception {
    String topic = unique("VirtualTopic");
    String queue = "queue://Consumer.a." + topic;
    clients.consumer(broker.url(), null, queue).close();
    IntPredicate urgent = number -> number % 100 == 99;
    fill(connect(null), "topic://" + topic, COUNT, BYTES, PERSISTENT, urgentIf(urgent));

    assertOvertook(takeAll(queue, COUNT), COUNT, urgent, 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jobs", "shifted"})
  void aProducersMessagesGoFirstAndKeepTheirPriority(String stem) throws Exception {
    String queue = "queue://" + unique(stem);
    fill(
        connect("clerk"),
        queue,
        COUNT,
        BYTES,
        PERSISTENT,
        (message, number) -> message.setJMSPriority(6));
    fill(connect("boss"), queue, 3, 10, PERSISTENT, (message, number) -> message.setJMSPriority(6));

    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, queue);
    for (int number = 0; number < 3; number++) {
      Message message = next(consumer);
      assertThat(List.of(numberOf(message), message.getJMSPriority())).containsExactly(number, 6);
      assertThat(Collections.list((Enumeration<?>) message.getPropertyNames()))
          .noneMatch(name -> name.toString().contains("SLUICE"));
    }
    consumer.close();
    assertThat(takeAll(queue, COUNT)).isEqualTo(numbers(COUNT));
  }

  @Test
  void anUrgentMessageDoesNotPassItsOwnGroup() throws Exception {
    String queue = "queue://" + unique("jobs");
    fill(
        connect(null),
        queue,
        COUNT + 2,
        BYTES,
        PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", number >= COUNT || isLate(number));
          if (number != COUNT) {
            message.setStringProperty("JMSXGroupID", number > COUNT ? "new" : "g" + number % 7);
          }
        });

    List<Integer> received = takeAll(queue, COUNT + 2);

    assertThat(received)
        .startsWith(COUNT, COUNT + 1)
        .containsExactlyInAnyOrderElementsOf(numbers(COUNT + 2));
    for (int group = 0; group < 7; group++) {
      int wanted = group;
      assertThat(
              received.stream().filter(number -> number < COUNT && number % 7 == wanted).toList())
          .isSorted();
    }
  }

  @Test
  void aGroupsMessageThatComesBackStaysAheadOfItsUrgentSuccessor() throws Exception {
    String queue = "queue://" + unique("jobs");
    Session producer = clients.session(broker.nativeUrl(), null);
    Session worker = connect(null).createSession(false, Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer first = worker.createConsumer(Clients.destination(worker, queue));
    send(
        producer,
        queue,
        1,
        10,
        PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "g"));
    next(first);
    send(
        producer,
        queue,
        1,
        20,
        PERSISTENT,
        (message, number) -> {
          message.setStringProperty("JMSXGroupID", "g");
          message.setBooleanProperty("urgent", true);
        });
    worker.close();

    MessageConsumer second = clients.consumer(broker.nativeUrl(), null, queue);
    assertThat(
            List.of(
                next(second).getBooleanProperty("urgent"),
                next(second).getBooleanProperty("urgent")))
        .containsExactly(false, true);
  }

  @Test
  void browsingExpiryAndPurgingReachTheMessagesThatOvertook() throws Exception {
    String name = unique("jobs");
    fill(
        connect(null), "queue://" + name, COUNT, BYTES, PERSISTENT, urgentIf(OvertakingIT::isLate));
    Session session = clients.session(broker.nativeUrl(), null);
    try (QueueBrowser browser = session.createBrowser(session.createQueue(name), "urgent = true")) {
      assertThat(numberOf((Message) browser.getEnumeration().nextElement())).isEqualTo(1099);
    }

    broker.purge(name);

    await().untilAsserted(() -> assertThat(broker.count(name)).isZero());
    send(
        session,
        "queue://" + name,
        3,
        10,
        PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("urgent", number > 0);
          message.setJMSExpiration(number == 1 ? 1 : 0);
        });
    assertThat(takeAll("queue://" + name, 2)).containsExactly(2, 0);
    await().untilAsserted(() -> assertThat(broker.count(name)).isZero());
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aDelayedMessageOfAGroupKeepsItsImportance() throws Exception {
    String name = unique("jobs");
    Session session = clients.session(broker.nativeUrl(), null);
    MessageProducer delayed = session.createProducer(session.createQueue(name));
    delayed.setDeliveryDelay(100);
    Message routine = session.createMessage();
    routine.setStringProperty("JMSXGroupID", "g");
    delayed.send(routine);
    send(session, "queue://" + name, 1, 10, PERSISTENT, urgentIf(number -> true));
    await()
        .until(
            () -> {
              try (QueueBrowser browser = session.createBrowser(session.createQueue(name))) {
                return Collections.list((Enumeration<?>) browser.getEnumeration()).size() == 2;
              }
            });

    assertThat(next(session.createConsumer(session.createQueue(name))).getBooleanProperty("urgent"))
        .isTrue();
  }

  /** Only a message for a durable queue waits for the write of the paged one before it. */
  @Test
  @Tag(Matrix.ARTEMIS)
  void messagesThatGoAroundThePagesKeepTheirOrderWhoeverElseSubscribes() throws Exception {
    Session session = connect("waiting").createSession(false, Session.AUTO_ACKNOWLEDGE);
    Topic topic = session.createTopic(unique("jobs"));
    String destination = "topic://" + topic.getTopicName();
    session.createDurableSubscriber(topic, "d", "shared", false).close();
    MessageConsumer consumer = session.createConsumer(topic);
    fill(
        connect(null),
        destination,
        COUNT,
        BYTES,
        NON_PERSISTENT,
        (message, number) -> message.setBooleanProperty("idle", true));

    send(
        clients.session(broker.nativeUrl(), null),
        destination,
        300,
        10,
        NON_PERSISTENT,
        (message, number) -> {
          message.setBooleanProperty("idle", number % 3 == 0);
          message.setBooleanProperty("urgent", number % 3 > 0);
          message.setBooleanProperty("shared", number % 3 == 1);
        });

    List<Integer> urgent = new ArrayList<>();
    while (urgent.size() < 200) {
      Message message = next(consumer);
      if (message.getBooleanProperty("urgent")) {
        urgent.add(numberOf(message));
      }
    }
    consumer.close();
    session.unsubscribe("d");
    assertThat(urgent).isSorted();
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aNonDestructiveQueueRepeatsNothing() throws Exception {
    String queue = "queue://tenants.kept" + unique("");
    Session session = clients.session(broker.nativeUrl(), null);
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, queue);
    for (int tenant = 0; tenant < 5; tenant++) {
      int own = tenant;
      send(
          session,
          queue,
          1,
          10,
          PERSISTENT,
          (message, number) -> message.setIntProperty("tenant", own));
      assertThat(next(consumer).getIntProperty("tenant")).isEqualTo(tenant);
    }
    assertThat(consumer.receiveNoWait()).isNull();
  }

  @Test
  void jmsPriorityPassesMoreThanTheCursorCaches() throws Exception {
    String queue = "queue://" + unique("ranked");
    fill(
        connect(null),
        queue,
        COUNT + 10,
        10_000,
        PERSISTENT,
        (message, number) -> message.setJMSPriority(number < COUNT ? 1 : 9));

    assertThat(takeAll(queue, COUNT + 10))
        .isEqualTo(chosenFirst(COUNT + 10, number -> number >= COUNT));
  }

  @Test
  void aWorkerThatSelectsTheImportantJobsGetsThemFromBeyondThePage() throws Exception {
    String name = unique("jobs");
    Session session = clients.session(broker.nativeUrl(), null);
    Inbox images = Inbox.of(session.createConsumer(session.createQueue(name), "kind = 'image'"));
    fill(
        connect(null),
        "queue://" + name,
        5020,
        2000,
        PERSISTENT,
        (message, number) -> message.setStringProperty("kind", number < 5000 ? "video" : "image"));

    assertThat(images.awaitAtLeast(20)).isEqualTo(numbers(5020).subList(5000, 5020));
    broker.purge(name);
  }

  @ParameterizedTest(name = "delivery mode {0}")
  @ValueSource(ints = {NON_PERSISTENT, PERSISTENT})
  void aTenantWithLittlePassesOneWithMuch(int mode) throws Exception {
    String queue = "queue://" + unique("tenants");
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), "waiting", queue);
    fill(
        connect(null),
        queue,
        COUNT + 5,
        BYTES,
        mode,
        (message, number) -> message.setStringProperty("tenant", number < COUNT ? "A" : "B"));

    List<Integer> received = new ArrayList<>(receive(consumer, 20));
    consumer.close();
    received.addAll(takeAll(queue, COUNT + 5 - 20));

    assertOvertook(received, COUNT + 5, number -> number >= COUNT, 8);
  }

  @Test
  void thousandsOfTenantsTakeTurnsEachInItsOwnOrder() throws Exception {
    String queue = "queue://" + unique("tenants");
    int tenants = 3000;
    int count = 5000 + 2 * tenants;
    IntUnaryOperator tenantOf = number -> number < 5000 ? -1 : (number - 5000) / 2;
    fill(
        connect(null),
        queue,
        count,
        200,
        PERSISTENT,
        (message, number) -> message.setIntProperty("tenant", tenantOf.applyAsInt(number)));

    List<Integer> received = takeAll(queue, count);

    assertThat(received.subList(0, tenants + 1).stream().map(tenantOf::applyAsInt).distinct())
        .hasSize(tenants + 1);
    assertThat(received.subList(2 * tenants + 2, count)).isEqualTo(numbers(5000).subList(2, 5000));
    assertThat(received.stream().sorted(Comparator.comparingInt(tenantOf::applyAsInt)).toList())
        .isEqualTo(numbers(count));
  }

  /** Producers race the broker's reads of its store while consumers come, roll back and go. */
  @ParameterizedTest
  @ValueSource(strings = {"jobs", "tenants"})
  @Tag(Matrix.SLOW)
  void underChurnEveryMessageArrivesOnceAndGroupsKeepTheirOrder(String stem) throws Exception {
    String name = unique(stem);
    int each = 1500;
    List<Thread> producers = new ArrayList<>();
    for (int id = 0; id < 3; id++) {
      int producer = id;
      Random random = new Random(producer);
      Connection connection = connect(null);
      Traffic.Touch touch =
          (message, number) -> {
            message.setIntProperty("producer", producer);
            message.setBooleanProperty("urgent", random.nextInt(5) == 0);
            message.setBooleanProperty("idle", random.nextInt(3) == 0);
            message.setIntProperty("tenant", Integer.numberOfTrailingZeros(random.nextInt(1, 64)));
            if (random.nextBoolean()) {
              message.setStringProperty("JMSXGroupID", producer + "-" + random.nextInt(10));
            }
          };
      producers.add(
          Threads.start(
              "producer",
              () -> {
                if (producer == 0) {
                  fill(connection, "queue://" + name, each, BYTES, PERSISTENT, touch);
                } else {
                  send(
                      connection.createSession(false, Session.AUTO_ACKNOWLEDGE),
                      "queue://" + name,
                      each,
                      BYTES,
                      producer,
                      touch);
                }
              }));
    }
    Random random = new Random(7);
    Connection connection = connect(null);
    Map<String, List<Integer>> byProducer = new HashMap<>();
    Map<String, List<Integer>> byGroup = new HashMap<>();
    for (int taken = 0; taken < 3 * each; ) {
      try (Session session = connection.createSession(true, Session.SESSION_TRANSACTED)) {
        MessageConsumer consumer = session.createConsumer(session.createQueue(name));
        for (int batches = 0; batches < 40 && taken < 3 * each; batches++) {
          for (int i = random.nextInt(1, 3); i > 0 && taken < 3 * each; i--, taken++) {
            Message message = next(consumer);
            byProducer
                .computeIfAbsent(message.getStringProperty("producer"), key -> new ArrayList<>())
                .add(numberOf(message));
            byGroup
                .computeIfAbsent(message.getStringProperty("JMSXGroupID"), key -> new ArrayList<>())
                .add(numberOf(message));
          }
          session.commit();
        }
        consumer.receive(1);
        // Artemis answers a close before it has put back what the session had received.
        session.rollback();
      }
    }
    for (Thread producer : producers) {
      producer.join();
    }

    byGroup.remove(null);
    assertThat(byGroup.values()).isNotEmpty().allSatisfy(group -> assertThat(group).isSorted());
    assertThat(byProducer.values())
        .hasSize(3)
        .allSatisfy(own -> assertThat(own.stream().sorted().toList()).isEqualTo(numbers(each)));
    await().untilAsserted(() -> assertThat(broker.count(name)).isZero());
  }

  /** Ten messages in the second half of a backlog. */
  private static boolean isLate(int number) {
    return number > COUNT / 2 && number % 100 == 99;
  }
}
