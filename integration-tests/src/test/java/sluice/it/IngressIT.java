package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Publishers;
import sluice.testbed.Broker;
import sluice.testbed.ThinLink;
import sluice.testbed.Threads;

/**
 * Producers under a capacity, a limit or short memory. A rate shows as a least time, which no slow
 * machine can miss.
 */
class IngressIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    Broker unstarted = Matrix.broker().with("impatient", 2000);
    for (String scheme :
        List.of("amqp", "mqtt", "stomp", "nio", "amqp+nio", "mqtt+nio", "stomp+nio")) {
      if (!scheme.contains("nio") || !Matrix.kind().isArtemis()) {
        unstarted.listen(scheme);
      }
    }
    broker =
        share(
            unstarted.withPolicy(
                """
        policies:
          - {when: {operation: publish, destination: limited.>}, limit: {rate: 200/s, per: destination}}
          - {when: {operation: archive, destination: stored.>}, limit: {rate: 1/h, per: destination}}
          - {when: {operation: publish, destination: paused.>}, limit: {rate: 15/min, per: destination}}
          - {when: {operation: publish, destination: devices.>}, limit: {rate: 20/s, per: user}}
        """));
  }

  Stream<Arguments> connectors() {
    return Protocol.spoken()
        .flatMap(
            protocol ->
                Matrix.kind().isArtemis()
                    ? Stream.of(arguments(protocol, protocol.scheme))
                    : Stream.of(
                        arguments(protocol, protocol.scheme),
                        arguments(
                            protocol,
                            protocol == Protocol.OPENWIRE ? "nio" : protocol.scheme + "+nio")));
  }

  @ParameterizedTest(name = "{0} on {1}")
  @MethodSource("connectors")
  void aLimitHoldsAProducerThatNeverWaitsForAnAnswer(Protocol protocol, String scheme)
      throws Exception {
    String topic = unique("limited");
    Inbox inbox = new Inbox();
    AutoCloseable subscriber = protocol.subscribe(broker.port(protocol.scheme), topic, inbox);
    try (subscriber;
        Publishers.Publisher publisher =
            Publishers.connect(protocol, broker.port(scheme), null, topic)) {
      // The first few find the connection unwatched, and may come in one read.
      for (int number = 0; number < 20; number++) {
        publisher.send(number);
      }
      inbox.awaitAtLeast(20);
      long start = System.nanoTime();
      for (int number = 20; number < 200; number++) {
        publisher.send(number);
      }

      inbox.awaitAll(200);
      if (Matrix.kind().isArtemis()) {
        // Artemis charges on another thread than the one that reads. If that lags, a burst passes,
        // and the next message waits for it.
        publisher.send(200);
        inbox.awaitAll(201);
      }
      assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(120) / 200);
    }
  }

  /** Two seconds is more than any of these connections may be silent. */
  @Test
  @Tag(Matrix.SLOW)
  void aPausedConnectionIsNotTimedOut() throws Exception {
    List<Inbox> inboxes = new ArrayList<>();
    List<AutoCloseable> open = new ArrayList<>();
    List<Publishers.Publisher> publishers = new ArrayList<>();
    try {
      for (Arguments connector : connectors().toList()) {
        Protocol protocol = (Protocol) connector.get()[0];
        String topic = unique("paused");
        Inbox inbox = new Inbox();
        inboxes.add(inbox);
        open.add(protocol.subscribe(broker.port(protocol.scheme), topic, inbox));
        Publishers.Publisher publisher =
            Publishers.connect(protocol, broker.port((String) connector.get()[1]), null, topic);
        open.add(publisher);
        publishers.add(publisher);
        publisher.send(0);
        publisher.send(1);
      }
      inboxes.forEach(inbox -> inbox.awaitAll(2));
      for (Publishers.Publisher publisher : publishers) {
        publisher.send(2);
      }

      inboxes.forEach(inbox -> inbox.awaitAll(3));
      assertThat(broker.jvm().output())
          .noneMatch(
              line ->
                  line.contains("inactive") || line.contains("AMQ229014") || line.contains("idle"));
    } finally {
      broker.reload(
          Files.readString(broker.policyFile())
              + "\n"); // Ends the waits, which closing would sit out.
      for (AutoCloseable each : open) {
        each.close();
      }
    }
  }

  @Test
  void anArchiveLimitHoldsOnlyThePersistentSenderAndNotItsConnection() throws Exception {
    String queue = "queue://" + unique("stored");
    Connection connection = clients.connect(broker.nativeUrl(), null);
    Inbox inbox = Inbox.of(connection.createSession(false, Session.AUTO_ACKNOWLEDGE), queue);
    Session held = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    Thread sender = Threads.start("held", () -> send(held, queue, 5, 100, PERSISTENT));
    inbox.awaitAll(2);

    send(
        connection.createSession(false, Session.AUTO_ACKNOWLEDGE), queue, 500, 100, NON_PERSISTENT);

    assertThat(inbox.awaitAtLeast(502)).hasSize(502);
    assertThat(sender.isAlive()).isTrue();
    String policy = Files.readString(broker.policyFile());
    broker.reload("mode: off");
    sender.join();
    assertThat(inbox.awaitAtLeast(505)).endsWith(2, 3, 4);
    broker.reload(policy);
  }

  @Test
  void oneLoopingDeviceIsHeldAndTheOthersAreNot() throws Exception {
    String stem = unique("devices");
    Inbox looping = Inbox.of(clients.session(broker.url(), null), "topic://" + stem + ".looping");
    Inbox others = Inbox.of(clients.session(broker.url(), null), "topic://" + stem + ".others");
    long start = System.nanoTime();
    try (Publishers.Publisher device =
        Publishers.connect(Protocol.MQTT, broker.port("mqtt"), "looping", stem + ".looping")) {
      // A cold broker takes so long over its first messages that many more would pass meanwhile.
      for (int number = 0; number < 5; number++) {
        device.send(number);
        looping.awaitAll(number + 1);
      }
      Threads.start(
          "device",
          () -> {
            for (int number = 5; ; number++) {
              Threads.sleepUntil(System.nanoTime() + SECONDS.toNanos(1) / 620);
              device.send(number);
            }
          });
      looping.awaitAtLeast(20);
      for (int number = 0; number < 50; number++) {
        try (Publishers.Publisher other =
            Publishers.connect(
                Protocol.MQTT, broker.port("mqtt"), "device-" + number, stem + ".others")) {
          other.send(number);
          others.awaitAll(number + 1);
        }
      }
      List<Integer> passed = looping.awaitAtLeast(60);

      assertThat(passed).isEqualTo(numbers(passed.size()));
      // What was read while the broker's thread stalled passes, and is paid for afterwards.
      await()
          .atMost(30, SECONDS)
          .untilAsserted(
              () ->
                  assertThat((double) looping.size())
                      .isLessThan(30 + 20 * (System.nanoTime() - start) / 1e9));
    }
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void aCoreProducerWithoutCreditsIsHeldToo() throws Exception {
    String queue = "queue://" + unique("limited");
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), queue);
    long start = System.nanoTime();

    send(
        clients.session(broker.nativeUrl() + "?producerWindowSize=-1", null),
        queue,
        300,
        50_000,
        NON_PERSISTENT);

    inbox.awaitAll(300);
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(290) / 200);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void whatAHeldCoreProducerSentSurvivesItsConnection() throws Exception {
    String queue = unique("paused");
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://" + queue);
    try (ThinLink link = ThinLink.unlimited(broker.port("tcp"))) {
      Publishers.Publisher publisher = Publishers.connect(Protocol.CORE, link.port(), null, queue);
      long before = link.bytesReturned();
      for (int number = 0; number < 20; number++) {
        publisher.send(number);
      }
      inbox.awaitAtLeast(2);
      await().during(200, MILLISECONDS).until(() -> link.bytesReturned() > before + 20 * 100);
    }

    inbox.awaitAll(20);
  }

  @Test
  void anImportantProducerGoesFirstAtAFullIngress() throws Exception {
    // Slow, so that on a busy machine too a producer is back before its next turn.
    Broker full =
        start(
            Matrix.broker()
                .withPolicy(
                    """
        capacity: {ingress: 50 KB/s}
        policies: [{when: {topic: alerts}, importance: critical}]
        """));
    Inbox bulk = Inbox.of(clients.session(full.nativeUrl(), null), "topic://bulk");
    Inbox alerts = Inbox.of(clients.session(full.nativeUrl(), null), "topic://alerts");
    Session flooding = clients.session(full.nativeUrl(), "flooding");
    Session important = clients.session(full.nativeUrl(), "important");
    long start = System.nanoTime();
    Thread flood =
        Threads.start("flood", () -> send(flooding, "topic://bulk", 160, 1000, NON_PERSISTENT));
    int before = bulk.awaitAtLeast(20).size();

    send(important, "topic://alerts", 60, 1000, NON_PERSISTENT);

    alerts.awaitAll(60);
    assertThat(bulk.size() - before).isLessThan(40);
    flood.join();
    bulk.awaitAll(160);
    assertThat(System.nanoTime() - start).isGreaterThan(SECONDS.toNanos(216) / 50);
  }

  @Test
  void whenHeldBulkFillsTheMemoryItsProducerIsSlowedAndTheAlertsIsNot() throws Exception {
    String policy =
        """
        policies:
          - {when: {queue: bulk}, limit: {rate: 1/h}}
          - {when: {queue: alerts}, importance: critical}
        """;
    Broker small =
        start(Matrix.broker().with("memory", 8_000_000).with("block", true).withPolicy(policy));
    Inbox bulk = Inbox.of(clients.session(small.nativeUrl(), null), "queue://bulk");
    Inbox alerts = Inbox.of(clients.session(small.nativeUrl(), null), "queue://alerts");
    Session flooding = clients.session(small.nativeUrl(), "flooding");
    Thread flood =
        Threads.start("flood", () -> send(flooding, "queue://bulk", 2000, 10_000, NON_PERSISTENT));
    await().pollInterval(10, MILLISECONDS).until(() -> small.memoryInUse() > 7_000_000);

    send(
        clients.session(small.nativeUrl(), "important"),
        "queue://alerts",
        1000,
        100,
        NON_PERSISTENT);

    alerts.awaitAll(1000);
    // The alerts take memory until their acknowledgements arrive. The bulk stays where it is.
    await().untilAsserted(() -> assertThat(small.memoryInUse()).isLessThan(7_600_000));
    small.reload(policy.replace("1/h", "5000/s"));
    flood.join();
    bulk.awaitAll(2000);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  @Tag(Matrix.SLOW)
  void aLimitDoesNotUndoTheBrokersBlockOfAProducer() throws Exception {
    String policy =
        """
        policies:
          - {when: {queue: bulk, operation: publish}, limit: {rate: 500/s}}
          - {when: {queue: clock}, limit: {rate: 100/s}}
        """;
    Broker small =
        start(Matrix.broker().with("memory", 3_000_000).with("block", true).withPolicy(policy));
    send(clients.session(small.url(), null), "queue://clock", 300);
    Session flooding = clients.session(small.url(), "flooding");
    Thread flood =
        Threads.start("flood", () -> send(flooding, "queue://bulk", 1500, 10_000, NON_PERSISTENT));
    await().pollInterval(10, MILLISECONDS).until(() -> small.memoryInUse() > 3_000_000);

    // In that time the limit would let all in.
    Inbox.of(clients.session(small.url(), null), "queue://clock").awaitAll(300);

    assertThat(small.count("bulk")).isLessThan(700);
    Inbox.of(clients.session(small.url(), null), "queue://bulk").awaitAll(1500);
    flood.join();
  }
}
