package sluice.it.qpid;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.message.JmsMessageSupport;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Reports;

/** Broker-J's consumers get what a stock broker would give them, however they are paced. */
@Tag(Matrix.SLOW)
class QpidConsumersIT extends QpidTest {
  private static final String PACED = "policies: [{name: paced, limit: {rate: 200/s}}]";

  private Broker shared;

  @BeforeAll
  void startBroker() throws Exception {
    shared = share(qpid().withPolicy(NOTHING));
  }

  @BeforeEach
  void useTheSharedBroker() {
    broker = shared;
  }

  @ParameterizedTest
  @ValueSource(strings = {"rate: 1000000/s", "rate: 5000/s", "in-flight: 3"})
  void competingConsumersGetEachMessageOnceAndItIsChargedOnce(String limit) throws Exception {
    int port = Broker.freePort();
    String name = unique("raced");
    enforce("report: {http: %d}\npolicies: [{name: %s, limit: {%s}}]".formatted(port, name, limit));
    Inbox all = new Inbox();
    for (int i = 0; i < 6; i++) {
      clients
          .consumer(
              broker.nativeUrl() + "?jms.prefetchPolicy.all=" + (i % 2 == 0 ? 1 : 1000),
              null,
              "queue://" + name)
          .setMessageListener(message -> all.add(Traffic.numberOf(message)));
    }

    Traffic.send(session(), "queue://" + name, 10_000);

    assertThat(all.awaitAtLeast(10_000).stream().sorted().toList())
        .isEqualTo(Traffic.numbers(10_000));
    String delivered = "sluice_delivered_messages_total{policy=\"" + name + "\",side=\"broker\"}";
    assertThat(
            eventually()
                .ignoreExceptions()
                .until(() -> Reports.metrics(port).get(delivered), count -> count >= 10_000))
        .isEqualTo(10_000);
  }

  @Test
  void withOneInFlightNoMessagePassesOneThatHasFailed() throws Exception {
    enforce("policies: [{limit: {in-flight: 1}}]");
    String queue = "queue://" + unique("jobs");

    Inbox all = new Inbox();
    for (int i = 0; i < 3; i++) {
      Session session = session(Session.CLIENT_ACKNOWLEDGE);
      session
          .createConsumer(Clients.destination(session, queue))
          .setMessageListener(message -> failOnceThenTake(message, all));
    }

    // Each arrival makes a held consumer look at the queue, now and then just as one fails.
    Session producing = session();
    MessageProducer producer = producing.createProducer(Clients.destination(producing, queue));
    for (int number = 0; all.size() < 3000; number++) {
      BytesMessage message = producing.createBytesMessage();
      message.writeBytes(Traffic.body(number, 10));
      producer.send(message);
    }

    assertThat(all.numbers().subList(0, 3000)).isEqualTo(Traffic.numbers(3000));
  }

  @Test
  void heldConsumersLeaveTheBrokerIdle() throws Exception {
    enforce(ONE_AN_HOUR);
    String queue = "queue://" + unique("jobs");
    Inbox all = new Inbox();
    for (int i = 0; i < 3; i++) {
      consumer(queue).setMessageListener(message -> all.add(Traffic.numberOf(message)));
    }
    send(queue, 5);
    all.awaitAll(1);

    ProcessHandle process = ProcessHandle.of(Long.parseLong(broker.jvm().pid())).orElseThrow();
    eventually()
        .until(
            () -> {
              Duration before = process.info().totalCpuDuration().orElseThrow();
              SECONDS.sleep(1); // The span over which the load is measured.
              return process.info().totalCpuDuration().orElseThrow().minus(before).toMillis() < 100;
            });
  }

  @Test
  void aHeldConsumerLeavesItsMessagesToOthersAndCanClose() throws Exception {
    enforce("policies: [{when: {client-id: held}, pause: true}]");
    String queue = "queue://" + unique("jobs");
    MessageConsumer held = clients.consumer(broker.nativeUrl(), "held", queue);
    Inbox nothing = Inbox.of(held);
    Inbox free = Inbox.of(consumer(queue));

    send(queue, 50);

    free.awaitAll(50);
    held.close();
    assertThat(nothing.numbers()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 1000})
  void aLoopOfReceiveNoWaitEmptiesAPacedQueue(int prefetch) throws Exception {
    enforce("policies: [{limit: {rate: 50/s}, window: 2}]");
    String queue = unique("jobs");
    send("queue://" + queue, 20);
    Session session =
        clients
            .connect(broker.nativeUrl() + "?jms.prefetchPolicy.all=" + prefetch, null)
            .createSession(Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(session.createQueue(queue));

    List<Integer> received = new ArrayList<>();
    for (Message next; (next = consumer.receiveNoWait()) != null; ) {
      received.add(Traffic.numberOf(next));
    }

    assertThat(received).isEqualTo(Traffic.numbers(20));
  }

  @Test
  void aBrowserSeesAllOfAHeldQueue() throws Exception {
    enforce("policies: [{when: {operation: query}, limit: {rate: 1/h}}, {pause: true}]");
    String queue = unique("jobs");
    send("queue://" + queue, 30);

    assertThat(browse(queue)).isEqualTo(Traffic.numbers(30));
  }

  @Test
  void aRollbackWhileHeldReturnsAndTheMessageComesAgainFirst() throws Exception {
    enforce(ONE_AN_HOUR);
    String queue = unique("jobs");
    send("queue://" + queue, 3);
    Session session = session(Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(session.createQueue(queue));
    assertThat(Traffic.receive(consumer, 1)).containsExactly(0);

    session.rollback();
    enforce(PACED);

    assertThat(Traffic.next(consumer).getJMSRedelivered()).isTrue();
    assertThat(Traffic.receive(consumer, 2)).containsExactly(1, 2);
    session.commit();
    eventually().until(() -> broker.count(queue) == 0);
  }

  @Test
  void aDeadLetterFreesItsPlaceInFlightAndIsNotHeldByAWildcard() throws Exception {
    enforce(
        "policies: [{when: {queue: retried.*}, limit: {in-flight: 1}}, {when: {queue: de*}, pause: true}]");
    send("queue://dead", 0);
    String queue = unique("retried");
    send("queue://" + queue, 2);
    Inbox dead = Inbox.of(consumer("queue://dead"));
    Session session = session(Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(session.createQueue(queue));

    for (int attempt = 0; attempt < 2; attempt++) {
      assertThat(Traffic.receive(consumer, 1)).containsExactly(0);
      session.rollback();
    }

    assertThat(Traffic.receive(consumer, 1)).containsExactly(1);
    dead.awaitAll(1);
  }

  @ParameterizedTest
  @ValueSource(
      ints = {
        Session.CLIENT_ACKNOWLEDGE,
        Session.SESSION_TRANSACTED,
        Session.DUPS_OK_ACKNOWLEDGE,
        100
      })
  void aWindowStallsNoWayOfAcknowledging(int mode) throws Exception {
    enforce("policies: [{window: {messages: 2, patience: 20 ms}}]");
    String queue = "queue://" + unique("jobs");
    Inbox inbox = Inbox.of(session(mode), queue); // 100 is Qpid's mode without acknowledgements.

    send(queue, 60);

    inbox.awaitAll(60);
  }

  @Test
  void eachSelectorGetsItsOwnMessagesInOrder() throws Exception {
    enforce(PACED);
    String queue = unique("jobs");
    List<Inbox> inboxes = new ArrayList<>();
    for (int parity = 0; parity < 2; parity++) {
      Session session = session();
      inboxes.add(
          Inbox.of(session.createConsumer(session.createQueue(queue), "parity = " + parity)));
    }

    send(queue, 60, (message, number) -> message.setIntProperty("parity", number % 2));

    assertThat(inboxes.get(0).awaitAtLeast(30)).isSorted().allMatch(number -> number % 2 == 0);
    assertThat(inboxes.get(1).awaitAtLeast(30)).isSorted().allMatch(number -> number % 2 == 1);
  }

  @Test
  void eachGroupStaysWithOneConsumerAndInOrder() throws Exception {
    enforce(PACED);
    String queue = unique("grouped");
    List<Inbox> inboxes =
        List.of(Inbox.of(consumer("queue://" + queue)), Inbox.of(consumer("queue://" + queue)));

    send(
        queue,
        120,
        (message, number) -> message.setStringProperty("JMSXGroupID", "g" + number % 6));

    eventually().until(() -> inboxes.get(0).size() + inboxes.get(1).size() == 120);
    for (Inbox inbox : inboxes) {
      assertThat(inbox.numbers().stream().collect(groupingBy(number -> number % 6)).values())
          .allSatisfy(group -> assertThat(group).hasSize(20).isSorted());
    }
  }

  @ParameterizedTest
  @CsvSource({"priority, 2 3 0 1", "sorted, 1 3 0 2", "lvq, 2 3"})
  void aQueueKeepsItsOwnOrderWhileItsConsumerIsHeld(String kind, String order) throws Exception {
    enforce("policies: [{pause: true}]");
    String queue = unique(kind);
    Inbox inbox = Inbox.of(consumer("queue://" + queue));
    Session session = session();
    MessageProducer producer = session.createProducer(session.createQueue(queue));
    for (int number = 0; number < 4; number++) {
      BytesMessage message = session.createBytesMessage();
      message.writeBytes(Traffic.body(number, 10));
      message.setStringProperty("key", number % 2 == 0 ? "b" : "a");
      producer.send(message, DeliveryMode.PERSISTENT, number < 2 ? 1 : 9, 0);
    }

    enforce(PACED);

    List<Integer> expected = Stream.of(order.split(" ", -1)).map(Integer::valueOf).toList();
    assertThat(inbox.awaitAtLeast(expected.size())).isEqualTo(expected);
  }

  @Test
  void aTopicsNameMatchesEachKindOfSubscription() throws Exception {
    enforce("policies: [{when: {topic: news}, limit: {rate: 1/h, per: client}}]");
    List<Inbox> inboxes = new ArrayList<>();
    for (String kind : List.of("plain", "durable", "shared")) {
      Session session = clients.session(broker.nativeUrl(), kind);
      Topic topic = session.createTopic("news");
      inboxes.add(
          Inbox.of(
              switch (kind) {
                case "durable" -> session.createDurableConsumer(topic, kind);
                case "shared" -> session.createSharedConsumer(topic, kind);
                default -> session.createConsumer(topic);
              }));
    }
    send("topic://news", 5);

    assertHeldAfterOne(inboxes, 5);
  }

  @Test
  void eachRoutingKeyOfTheTopicExchangeIsATopic() throws Exception {
    enforce("policies: [{when: {topic: gps.car}, limit: {rate: 1/h, per: client}}]");
    List<Inbox> held =
        List.of(
            Inbox.of(consumer("topic://amq.topic/gps.car")),
            Inbox.of(consumer("topic://amq.topic/*.car")));
    Inbox free = Inbox.of(consumer("topic://amq.topic/*.boat"));

    send("topic://amq.topic/gps.car", 5);
    send("topic://amq.topic/gps.boat", 5);

    free.awaitAll(5);
    assertHeldAfterOne(held, 5);
  }

  @Test
  void aPolicyMatchesTheLoginItsGroupAndTheLink() throws Exception {
    broker =
        start(
            qpid()
                .with("roles", "ann:crew bob:office eve:guests")
                .withPolicy(
                    """
        links: {radio: {when: {remote: 127.0.0.0/8, user: bob}, dispatch: 1 B/s}}
        policies: [{when: {group: crew}, limit: {rate: 1/h}}]
        """));
    List<Inbox> inboxes = new ArrayList<>();
    for (String user : List.of("ann", "bob", "eve")) {
      inboxes.add(Inbox.of(login(user), "topic://news"));
    }
    Traffic.send(login("eve"), "topic://news", 5, 100, DeliveryMode.PERSISTENT);

    inboxes.get(2).awaitAll(5);
    assertHeldAfterOne(inboxes.subList(0, 2), 5);
  }

  @Test
  void contentToRemoveReachesNeitherAConsumerNorABrowser() throws Exception {
    enforce(
        """
        shapers: {quiet: {strip: {properties: [secret]}}}
        policies: [{name: hide, when: {queue: files.*, not: {client-id: trusted}}, shape: quiet}]
        """);
    String queue = unique("files");
    Inbox stranger = Inbox.of(consumer("queue://" + queue));
    send("queue://" + queue, 5);

    assertThat(browse(queue)).isEmpty();
    assertThat(status()).contains("NOT DELIVERED", "'hide'");
    Inbox.of(clients.consumer(broker.nativeUrl(), "trusted", "queue://" + queue)).awaitAll(5);
    assertThat(stranger.numbers()).isEmpty();
  }

  @Test
  void anAttachHoldsAConsumerThatWasThereAndADetachFreesIt() throws Exception {
    broker = start(qpid());
    Inbox inbox = Inbox.of(consumer("queue://jobs"));
    Files.writeString(broker.policyFile(), "subscribers: {max: 9}\n" + ONE_AN_HOUR);

    assertThat(Reports.text("attach", broker.jvm().pid(), broker.policyFile().toString()))
        .contains("attached");
    send("queue://jobs", 5);
    inbox.awaitAtLeast(1);
    assertThat(status()).contains(": working", "does not support subscriber caps");
    assertThat(inbox.numbers()).containsExactly(0);

    assertThat(Reports.text("detach", broker.jvm().pid())).contains("detached");
    inbox.awaitAll(5);
  }

  @Test
  void aFleetIsNamedAndTheRestOfTheFileWorks() throws Exception {
    Broker member = qpid();
    broker =
        start(
            member.withPolicy(
                "fleet: {brokers: {base: \"" + member.url() + "\"}}\n" + ONE_AN_HOUR));
    Inbox inbox = Inbox.of(consumer("queue://jobs"));
    send("queue://jobs", 5);

    assertThat(status()).contains(": working", "does not support fleets");
    assertHeldAfterOne(List.of(inbox), 5);
  }

  private static void failOnceThenTake(Message message, Inbox inbox) {
    try {
      if (message.getJMSRedelivered()) {
        inbox.add(Traffic.numberOf(message));
      } else {
        message.setIntProperty(
            JmsMessageSupport.JMS_AMQP_ACK_TYPE, JmsMessageSupport.MODIFIED_FAILED);
      }
      message.acknowledge();
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }

  private void assertHeldAfterOne(List<Inbox> inboxes, int sent) throws Exception {
    inboxes.forEach(inbox -> inbox.awaitAtLeast(1));
    assertThat(status()).contains(": working");
    assertThat(inboxes).allSatisfy(inbox -> assertThat(inbox.numbers()).containsExactly(0));

    enforce(NOTHING);
    inboxes.forEach(inbox -> inbox.awaitAll(sent));
  }

  private void send(String queue, int count, Traffic.Touch touch) throws JMSException {
    Traffic.send(session(), "queue://" + queue, count, 100, DeliveryMode.PERSISTENT, touch);
  }

  private List<Integer> browse(String queue) throws JMSException {
    Session session = session();
    Enumeration<?> messages = session.createBrowser(session.createQueue(queue)).getEnumeration();
    return Collections.list(messages).stream()
        .map(message -> Traffic.numberOf((Message) message))
        .toList();
  }

  private Session login(String user) throws JMSException {
    return clients
        .adopt(new JmsConnectionFactory(broker.nativeUrl()).createConnection(user, user))
        .createSession();
  }
}
