package sluice.it.classic;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Backlogs.fill;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.body;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.BytesMessage;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.fault.Sabotage;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Relay;
import sluice.testbed.fault.Trap;

/** A network of Classic brokers delivers what it would without Sluice. The far broker is stock. */
@Tag(Matrix.CLASSIC)
class NetworkIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {destination: "sorted.>", selector: urgent}, importance: high}
        - {when: {bridge: to_partner, destination: "sorted.paced.>"}, limit: {rate: 400/s}}
        - {when: {destination: "sorted.remote.>", bridge: to_partner}, limit: {rate: 1/h}}
        - {when: {bridge: to_partner, destination: "held.>"}, limit: {rate: 1/h, per: destination}}
        - {when: {bridge: to_partner, destination: "selected.>", selector: "urgent IS NULL"}, limit: {rate: 1/h}}
        - {when: {destination: "paused.>"}, pause: true}
        - {when: {destination: "sorted.jobs.>"}, window: {messages: 2, patience: 24 h}}
      """;

  private Broker near;
  private Broker far;

  @BeforeAll
  void startAnAuditedNetwork() throws Exception {
    far = broker("far").with("audits", true).start();
    near = share(broker("near").with("bridge-to", far.url()).withPolicy(POLICY));
  }

  @AfterAll
  void stopTheFarBroker() throws Exception {
    far.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void anImportantMessageDoesNotMakeTheFarBrokerDropTheEarlierOnes(String kind) throws Exception {
    String name = kind + "://" + unique("sorted.paced");
    Inbox inbox = Inbox.of(subscribe(far, near, name));

    fill(clients.connect(near.url(), null), name, 501, 20, PERSISTENT, urgentIf(n -> n == 500));

    inbox.awaitAll(501);
    assertThat(near.sluiceLines()).anyMatch(line -> line.contains("may drop overtaken ones"));
  }

  @Test
  void aBacklogThatWasSortedBeforeTheBridgeCameArrivesWhole() throws Exception {
    String queue = "queue://" + unique("sorted");
    fill(clients.connect(near.url(), null), queue, 3000, 20, PERSISTENT, urgentIf(n -> n % 3 == 2));

    Inbox.of(clients.consumer(far.url(), null, queue)).awaitAll(3000);
  }

  @Test
  void anotherProducersAlertStillOvertakesOnTheBridge() throws Exception {
    String queue = "queue://" + unique("sorted");
    fill(clients.connect(near.url(), null), queue, 500, 20, PERSISTENT, urgentIf(n -> false));
    send(clients.session(near.url(), null), queue, 1, 30, PERSISTENT, urgentIf(n -> true));

    MessageConsumer consumer = clients.consumer(far.url(), null, queue);

    assertThat(next(consumer).getBooleanProperty("urgent")).isTrue();
    assertThat(receive(consumer, 500)).isEqualTo(numbers(500));
  }

  @Test
  void aLocalConsumerStillGetsTheImportantMessageFirst() throws Exception {
    String queue = "queue://" + unique("sorted.remote");
    subscribe(far, near, queue);
    fill(clients.connect(near.url(), null), queue, 300, 20, PERSISTENT, urgentIf(n -> n == 299));

    assertThat(numberOf(next(clients.consumer(near.url(), null, queue)))).isEqualTo(299);
  }

  @ParameterizedTest
  @CsvSource({"queue, held", "topic, held", "queue, selected", "queue, paused"})
  void oneProducersHeldMessagesAreNotLostToItsLaterOnesForAnotherDestination(
      String kind, String policy) throws Exception {
    String bulk = kind + "://" + unique(policy);
    String alerts = kind + "://" + unique("alerts");
    Inbox bulkInbox = Inbox.of(subscribe(far, near, bulk));
    Inbox alertInbox = Inbox.of(subscribe(far, near, alerts));
    Session session = clients.session(near.url(), null);
    MessageProducer anonymous = session.createProducer(null);

    for (int number = 0; number < 200; number++) {
      anonymous.send(Clients.destination(session, bulk), numbered(session, number));
      if (number % 50 == 49) {
        anonymous.send(Clients.destination(session, alerts), numbered(session, number / 50));
      }
    }

    alertInbox.awaitAll(4);
    bulkInbox.awaitAll(200);
  }

  @ParameterizedTest
  @ValueSource(strings = {"queue", "topic"})
  void aLaterMessageWaitsUntilTheEarlierOneIsOnTheConnection(String kind) throws Exception {
    try (Broker slow = broker("slow").with("bridge-to", far.url()).withoutAgent()) {
      Sabotage.install(slow, POLICY);
      slow.withFlag("-D" + Trap.SLOW_SEND + "=held.").start();
      String bulk = kind + "://" + unique("held");
      String alerts = kind + "://" + unique("alerts");
      Inbox bulkInbox = Inbox.of(subscribe(far, slow, bulk));
      Inbox alertInbox = Inbox.of(subscribe(far, slow, alerts));
      Session session = clients.session(slow.url(), null);
      MessageProducer anonymous = session.createProducer(null);

      for (int number = 0; number < 5; number++) {
        anonymous.send(Clients.destination(session, bulk), numbered(session, number));
      }
      anonymous.send(Clients.destination(session, alerts), numbered(session, 0));

      alertInbox.awaitAll(1);
      bulkInbox.awaitAll(5);
    }
  }

  @Test
  void aLimitHoldsOnABridgeWhileEachProducerKeepsToOneDestination() throws Exception {
    String bulk = "queue://" + unique("held");
    String alerts = "queue://" + unique("alerts");
    Inbox bulkInbox = Inbox.of(subscribe(far, near, bulk));
    Inbox alertInbox = Inbox.of(subscribe(far, near, alerts));
    Session session = clients.session(near.url(), null);
    MessageProducer anonymous = session.createProducer(null);
    for (int number = 0; number < 20; number++) {
      anonymous.send(Clients.destination(session, bulk), numbered(session, number));
    }

    send(session, alerts, 5, 20, PERSISTENT);

    alertInbox.awaitAll(5);
    assertThat(bulkInbox.awaitAtLeast(1)).containsExactly(0);
  }

  @Test
  void aBridgeTakesOnlyItsShareOfTheJobs() throws Exception {
    String name = unique("sorted.jobs");
    String queue = "queue://" + name;
    Inbox remote = Inbox.of(subscribe(far, near, queue));
    MessageConsumer local = clients.consumer(near.url(), null, queue);

    send(clients.session(near.url(), null), queue, 400, 20, PERSISTENT, urgentIf(n -> false));

    remote.awaitAtLeast(195);
    List<Integer> all = new ArrayList<>(receive(local, 195));
    Inbox rest = Inbox.of(local);
    await().until(() -> remote.size() + rest.size() == 205);
    all.addAll(remote.numbers());
    all.addAll(rest.numbers());
    assertThat(all).containsExactlyInAnyOrderElementsOf(numbers(400));
  }

  @Test
  void whatWasKeptForALocalWorkerCrossesTheBridgeWhenThatOneLeaves() throws Exception {
    String queue = "queue://" + unique("sorted.jobs");
    Inbox remote = Inbox.of(subscribe(far, near, queue));
    MessageConsumer local = clients.consumer(near.url(), null, queue);
    send(clients.session(near.url(), null), queue, 100, 20, NON_PERSISTENT, urgentIf(n -> false));

    local.close();

    assertThat(remote.awaitAtLeast(100)).containsExactlyInAnyOrderElementsOf(numbers(100));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aDuplexBridgeThatChecksForDuplicatesLosesNothing() throws Exception {
    Broker hub = start(broker("hub").withPolicy(POLICY));
    Broker spoke =
        start(
            broker("spoke")
                .with("bridge-to", hub.url())
                .with("duplex", true)
                .with("checks-duplex", true));
    Inbox queue = Inbox.of(subscribe(spoke, hub, "queue://sorted.paced.jobs"));
    Inbox topic = Inbox.of(subscribe(spoke, hub, "topic://sorted.paced.news"));
    fill(
        clients.connect(hub.url(), null),
        "queue://sorted.paced.jobs",
        501,
        20,
        PERSISTENT,
        urgentIf(n -> n == 500));
    Session session = clients.session(hub.url(), null);
    MessageProducer producer = session.createProducer(session.createTopic("sorted.paced.news"));
    for (int number = 0; number <= 300; number++) {
      Message message = numbered(session, number);
      message.setBooleanProperty("urgent", number == 300);
      producer.send(message, number == 300 ? PERSISTENT : NON_PERSISTENT, 4, 0);
    }

    queue.awaitAll(501);
    topic.awaitAll(301);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aFailoverBridgeThatHasReconnectedLosesNothing() throws Exception {
    Broker plain = start(broker("plain"));
    try (Relay relay = new Relay(plain.port("tcp"))) {
      Broker sender =
          start(
              broker("sender")
                  .with("bridge-to", "failover:(" + relay.url("tcp") + ")")
                  .withPolicy(POLICY));
      Inbox first = Inbox.of(subscribe(plain, sender, "queue://first"));
      relay.cut();
      await()
          .until(
              () -> plain.command("consumers topic://ActiveMQ.Advisory.Consumer.Queue.first") == 0);
      relay.mend();
      send(clients.session(sender.url(), null), "queue://first", 1, 20, NON_PERSISTENT);
      first.awaitAll(1);
      Inbox inbox = Inbox.of(subscribe(plain, sender, "queue://sorted.paced.jobs"));

      fill(
          clients.connect(sender.url(), null),
          "queue://sorted.paced.jobs",
          501,
          20,
          PERSISTENT,
          urgentIf(n -> n == 500));

      inbox.awaitAll(501);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"sorted.paced.jobs", "unsorted"})
  @Tag(Matrix.SLOW)
  void aBridgeWithASubscriptionForEachSelectorLosesNothing(String name) throws Exception {
    // A bridge can miscount the consumers that appear while it starts, so they come first.
    List<Inbox> inboxes = new ArrayList<>();
    Session session = clients.session(far.url(), null);
    for (String selector : List.of("urgent = false", "urgent = true")) {
      inboxes.add(Inbox.of(session.createConsumer(session.createQueue(name), selector)));
    }
    Broker sender =
        start(
            broker("sender" + name)
                .with("bridge-to", far.url())
                .with("no-conduit", true)
                .withPolicy(
                    POLICY
                        + "  - {when: {queue: unsorted, selector: NOT urgent}, limit: {rate: 400/s}}"));
    await().until(() -> sender.command("consumers queue://" + name) == 2);

    fill(
        clients.connect(sender.url(), null),
        "queue://" + name,
        301,
        20,
        PERSISTENT,
        urgentIf(n -> n == 300));

    inboxes.get(0).awaitAll(300);
    assertThat(inboxes.get(1).awaitAtLeast(1)).containsExactly(300);
  }

  /** With a duplex bridge, the broker that has the limit has opened it and so knows its peer. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag(Matrix.SLOW)
  void aPublishLimitOnOneQueueDoesNotHoldUpABridge(boolean duplex) throws Exception {
    Broker limiting =
        own(broker("limiting"))
            .withPolicy(
                "policies: [{when: {operation: publish, queue: bulk}, limit: {rate: 1/h, per: client}}]");
    Broker sending = own(broker("sending"));
    if (duplex) {
      limiting.with("bridge-to", sending.start().url()).with("duplex", true).start();
    } else {
      sending.with("bridge-to", limiting.start().url()).start();
    }
    subscribe(limiting, sending, "queue://bulk");
    Inbox alerts = Inbox.of(subscribe(limiting, sending, "queue://alerts"));
    Session session = clients.session(sending.url(), null);

    send(session, "queue://bulk", 200, 20, PERSISTENT);
    send(session, "queue://bulk", 200, 20, NON_PERSISTENT);
    send(session, "queue://alerts", 20, 20, PERSISTENT);

    alerts.awaitAll(20);
    await().until(() -> sending.count("alerts") == 0);
    if (duplex) {
      await().until(() -> sending.count("bulk") == 0);
    } else {
      assertThat(sending.count("bulk")).as("those that are not yet confirmed").isEqualTo(399);
    }
  }

  /** A topic's subscription is durable, or the far broker would store and remember nothing. */
  private MessageConsumer subscribe(Broker at, Broker source, String destination) throws Exception {
    Session session = clients.session(at.url(), unique("user"));
    MessageConsumer consumer =
        destination.startsWith("topic")
            ? session.createDurableSubscriber(
                (Topic) Clients.destination(session, destination), "s")
            : session.createConsumer(Clients.destination(session, destination));
    await().atMost(30, SECONDS).until(() -> source.command("consumers " + destination) == 1);
    return consumer;
  }

  private static Message numbered(Session session, int number) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(body(number, 20));
    return message;
  }

  private static Broker broker(String name) throws Exception {
    return Matrix.broker()
        .with("name", name)
        .with("persistent", true)
        .with("extension", "ClassicOperations");
  }
}
